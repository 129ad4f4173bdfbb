# The paper's configuration 4 (Table 5, Figure 6).
format: 1
classes:
  - name: class 1
    mean: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    covariance: &base  # A / 5
      times: 0.2
      matrix:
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
    mean: [1, 0, 1, 0, 1, 0, 1, 0, 1, 0]
    covariance:  # the first two variances go from 2 to 20 and 40
      sum: [*base, {diagonal: [18, 38, 0, 0, 0, 0, 0, 0, 0, 0]}]
  - name: class 3
    mean: [-1, -1, -1, -1, -1, -1, -1, -1, -1, 0]
    covariance:  # and here to 35 and 40
      sum: [*base, {diagonal: [33, 38, 0, 0, 0, 0, 0, 0, 0, 0]}]
