# The paper's configuration 5 (Table 6, Figure 7). J is the all-ones matrix.
format: 1
classes:
  - name: class 1
    mean: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    covariance: &C
      sum:
        # The eigenvalues are (j - 4.5)^2. The authors' rotation is unknown; this
        # seed is the configuration's number, and no other was tried.
        - diagonal: [12.25, 6.25, 2.25, 0.25, 0.25, 2.25, 6.25, 12.25, 20.25, 30.25]
          rotation_seed: 5
        - diagonal: [10, 20, 10, 20, 10, 20, 10, 20, 10, 20]
  - name: class 2
    mean: [&x 4.427188724235731, *x, *x, *x, *x, *x, *x, *x, *x, *x]  # 14 / sqrt(10)
    covariance:
      sum: [*C, {constant: 30}]
  - name: class 3
    mean: [8, 8, 8, 8, 8, 8, 8, 8, 8, 8]
    covariance:
      sum: [*C, {constant: 60}]
