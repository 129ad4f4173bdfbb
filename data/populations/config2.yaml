# The paper's configuration 2 (Table 3, Figure 4). J is the all-ones matrix.
format: 1
classes:
  - name: class 1
    mean: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    covariance: &I {diagonal: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]}
  - name: class 2
    mean: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
    covariance:  # I + J
      sum: [*I, {constant: 1}]
  - name: class 3
    mean: [2, 2, 2, 2, 2, 2, 2, 2, 2, 2]
    covariance:  # I + J, but feature 3 is independent, with variance 10
      sum:
        - diagonal: [1, 1, 10, 1, 1, 1, 1, 1, 1, 1]
        - {constant: 1, at: [1, 2, 4, 5, 6, 7, 8, 9, 10]}
