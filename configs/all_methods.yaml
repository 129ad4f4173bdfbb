# The paper's methods and five later ones, over more dimensions and sample sizes than the paper's:
#     snakemake --cores 8 --configfile configs/all_methods.yaml
format: 1
methods: [sy, be, sir, save, lda, sy_whitened, sy_shrunk, chernoff, dr]
dimensions: [1, 2, 3, 4, 5]
sample_sizes: [15, 25, 50, 100]
