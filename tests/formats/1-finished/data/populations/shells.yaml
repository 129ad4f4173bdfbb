# The first class is SY's reference. `priors: [...]` may follow the classes; they are equal without.
# evaluation: rows trains and tests on the real rows; normal, on normal samples with their moments.
format: 1
dataset:
  file: shells.csv
  label: kind
  features: [length, width]
  classes: ['01', NA, 'no']
evaluation: rows
