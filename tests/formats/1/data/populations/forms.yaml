format: 1
features: [height, weight]
classes:
  - {name: a, prior: 0.7, mean: [0, 0], covariance: &A [[2, 1], [1, 2]]}
  - name: b
    prior: 0.3
    mean: [1, 1]
    covariance:
      sum:
        - {matrix: *A, times: 0.5}
        - {diagonal: [1, 3], rotation_seed: 5}
        - {constant: 2, at: [2]}
        - {constant: 1}
