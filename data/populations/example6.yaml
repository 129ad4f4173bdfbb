# A stand-in for the example of Figures 1 and 2, whose parameters were not recovered.
# The first covariance is I, and the classes differ only in the plane of
# (1, 1, 1, 0, 0, 0) and (0, 0, 0, 1, 1, 1), so SY's matrix has rank 2.
format: 1
classes:
  - name: class 1
    mean: [0, 0, 0, 0, 0, 0]
    covariance: &I {diagonal: [1, 1, 1, 1, 1, 1]}
  - name: class 2
    mean: [3, 3, 3, 0, 0, 0]
    covariance:
      sum: [*I, {constant: 0.8, at: [1, 2, 3]}, {constant: 0.2}]
  - name: class 3
    mean: [1, 1, 1, 3, 3, 3]
    covariance:
      sum: [*I, {constant: 0.6, at: [4, 5, 6]}]
