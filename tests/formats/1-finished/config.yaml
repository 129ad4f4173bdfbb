format: 1
replicates: 30
populations: [shells]
sample_sizes: [8]
methods: [sy, methods/spread.py]
dimensions: [1]
