# The design of Ramey, Stein, Young and Young, "High-Dimensional Regularized Discriminant Analysis".
# Their text alternates the sign of the correlation between blocks; the code that drew their rows does not.
format: 1
label: Ramey
sweep:
  p: [100, 200, 300, 400, 500]
  contaminated: [0, 0.05, 0.25]
features: $p
distribution: {contaminated: {share: $contaminated, scale: 10, rescale: false}}
classes:
  - name: a
    mean: {rest: 0}
    covariance: {blocks: {autoregressive: 0.1}, size: 100}
  - name: b
    mean: {first: [0.5], each: 100, rest: 0}
    covariance: {blocks: {autoregressive: 0.5}, size: 100}
  - name: c
    mean: {first: [-0.5], each: 100, rest: 0}
    covariance: {blocks: {autoregressive: 0.9}, size: 100}
