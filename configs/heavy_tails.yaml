# Which reduction holds up under heavy tails and unequal classes?
#     snakemake --cores 8 --configfile configs/heavy_tails.yaml
format: 1
populations: [tails]
sample_sizes: [40, [16, 64]]
methods: [sy, sir, save, sy_shrunk, chernoff, lad, pca]
dimensions: [1, 2]
precision: 0.001
