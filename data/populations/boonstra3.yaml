# Population 3 of Boonstra, Kim and Young (2025); see configs/boonstra.yaml.
format: 1
classes:
  - name: class 1
    mean: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    covariance: &B  # config3's first
      - [10,    4,    5,    4,    3,    4,    4,    5,    4,    3]
      - [ 4,   10,    5,    2,    4,    3,    3,    5,    4,    3]
      - [ 5,    5,   10,    5,    5,    3,    4,    4,    4,    4]
      - [ 4,    2,    5,   10,    3,    4,    2,    3,    4,    3]
      - [ 3,    4,    5,    3,   12,    3,    4,    5,    3,    3]
      - [ 4,    3,    3,    4,    3,    9,    3,    4,    4,    4]
      - [ 4,    3,    4,    2,    4,    3,   14,    2,    2,    2]
      - [ 5,    5,    4,    3,    5,    4,    2,   12,    1, -0.5]
      - [ 4,    4,    4,    4,    3,    4,    2,    1,   14,   -1]
      - [ 3,    3,    4,    3,    3,    4,    2, -0.5,   -1,   11]
  - {name: class 2, mean: {rest: 5}, covariance: *B}
  - {name: class 3, mean: {rest: 10}, covariance: {diagonal: {rest: 1}}}
