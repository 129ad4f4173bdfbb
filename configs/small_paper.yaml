# The results of a small paper: does shrinking SY pay, once it is tuned fairly?
#     snakemake --cores 8 --configfile configs/small_paper.yaml
format: 1
populations: [correlated, skewed, mixture, {name: tails, label: Student t}]
sample_sizes: [25]
methods:
  - {name: sy_shrunk, shrinkage: {tune: [0.1, 0.5, 0.9]}, label: Shrunk SY}
  - sy
  - save
dimensions: [1, 2]
choose_r: [cv]
replicates: 500
