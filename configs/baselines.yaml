# The blend and the usual classifiers against the paper's methods, on its populations:
#     snakemake --cores 8 --configfile configs/baselines.yaml
format: 1
replicates: 300
sample_sizes: [25]
classifiers: [quadratic, shrunk_quadratic]
baselines: [blend, logistic, svm, forest]
