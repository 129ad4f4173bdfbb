format: 1
seed: 7
replicates: 20
populations: [forms, rows]
sample_sizes: [6]
methods: [sy]
dimensions: [1]
offline: true
teaching:
  means: [[0, 0], [3, 0]]
  wide_covariances: [[[4, 1], [1, 4]], [[4, -1], [-1, 4]]]
  tight_covariances: [[[0.3, 0], [0, 0.3]], [[0.2, 0], [0, 0.5]]]
  separations: [0, 2]
  points: 20
