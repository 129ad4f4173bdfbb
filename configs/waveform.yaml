# The waveforms of The Elements of Statistical Learning, Table 12.4, with our reductions and classifiers too:
#     snakemake --cores 8 --configfile configs/waveform.yaml
format: 1
populations: [waveform]
sample_sizes: [100]
methods: [sy, be, sir, save]
dimensions: [1, 2]
classifiers: [quadratic, linear]
baselines: [mixture, blend, formula]
replicates: 100
published: data/published/waveform.csv
