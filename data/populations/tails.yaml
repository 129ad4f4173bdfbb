# Two t classes that differ in a plane, with tails from heavy to nearly normal.
format: 1
sweep: {freedom: [3, 5, 20]}
distribution: {t: $freedom}
classes:
  - {name: a, mean: [0, 0, 0, 0, 0, 0, 0, 0], covariance: {diagonal: [1, 1, 1, 1, 2, 2, 4, 4]}}
  - {name: b, mean: [1.5, 0, 0, 0, 0, 0, 0, 0], covariance: {diagonal: [1, 4, 1, 1, 2, 2, 4, 4]}}
