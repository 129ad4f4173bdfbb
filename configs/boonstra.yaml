# The simulation of Boonstra, Kim and Young (2025), which has error rates of the paper's own method:
#     snakemake --cores 8 --configfile configs/boonstra.yaml
format: 1
populations: [boonstra1, boonstra2, boonstra3]
sample_sizes: [11, 20, 60]
methods: [sy, sy_haff_hldr]
dimensions: [1, 2, 3, 5]
published: data/published/boonstra.csv
