# Which reduction holds up under heavy tails and unequal classes?
#     snakemake --cores 8 --configfile configs/heavy_tails.yaml
format: 1
populations: [tails]
sample_sizes: [40, [16, 64]]
methods: [sy, sy_haff, sy_shrunk, save, chernoff, lad, pca]
dimensions: [2]
precision: 0.001
teaching: false
