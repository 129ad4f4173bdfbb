# Population 1 of Boonstra, Kim and Young (2025); see configs/boonstra.yaml.
format: 1
features: 10
classes:
  - {name: class 1, mean: {rest: 0}, covariance: {diagonal: {rest: 1}}}
  - {name: class 2, mean: {rest: 1}, covariance: {diagonal: {rest: 1}}}
