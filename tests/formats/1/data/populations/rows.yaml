format: 1
dataset:
  file: data/rows.csv
  label: kind
  features: [x, y]
  classes: ["no", "01"]
  priors: [0.4, 0.6]
  where: {site: north}
  decimal: ","
evaluation: rows
