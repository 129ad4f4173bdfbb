# The paper's configuration 1 (Table 2, Figure 3). J is the all-ones matrix.
format: 1
classes:
  - name: class 1
    mean: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    covariance: &A
      - [10,    4,    5,    4,    3,    4,    4,    5,    4,    3]
      - [ 4,   10,    5,    2,    4,    3,    3,    5,    4,    3]
      - [ 5,    5,   10,    5,    5,    3,    4,    4,    4,    4]
      - [ 4,    2,    5,   10,    3,    4,    2,    3,    4,    3]
      - [ 3,    4,    5,    3,   10,    3,    4,    5,    3,    3]
      - [ 4,    3,    3,    4,    3,   12,    3,    4,    4,    4]
      - [ 4,    3,    4,    2,    4,    3,   14,    2,    2,    2]
      - [ 5,    5,    4,    3,    5,    4,    2,   12, -0.5, -0.5]
      - [ 4,    4,    4,    4,    3,    4,    2, -0.5,   14,   -1]
      - [ 3,    3,    4,    3,    3,    4,    2, -0.5,   -1,   11]
  - name: class 2
    mean: [5, 5, 5, 5, 5, 5, 5, 5, 5, 5]
    covariance:  # A + 6J, and 4 more among features 8-10
      sum: [*A, {constant: 6}, {constant: 4, at: [8, 9, 10]}]
