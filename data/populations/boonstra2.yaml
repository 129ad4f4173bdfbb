# Population 2 of Boonstra, Kim and Young (2025); see configs/boonstra.yaml.
# It is config2 with another origin. J is the all-ones matrix.
format: 1
classes:
  - name: class 1
    mean: [-1.43, -0.66, -0.94, 0.31, -0.19, 0.89, 0.25, -0.34, 1.25, -1.60]
    covariance: &I {diagonal: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]}
  - name: class 2
    mean: [-0.43, 0.34, 0.06, 1.31, 0.81, 1.89, 1.25, 0.66, 2.25, -0.60]
    covariance:  # I + J
      sum: [*I, {constant: 1}]
  - name: class 3
    mean: [0.57, 1.34, 1.06, 2.31, 1.81, 2.89, 2.25, 1.66, 3.25, 0.40]
    covariance:  # I + J, but feature 3 is independent, with variance 10
      sum:
        - diagonal: [1, 1, 10, 1, 1, 1, 1, 1, 1, 1]
        - {constant: 1, at: [1, 2, 4, 5, 6, 7, 8, 9, 10]}
