# The simulation of Ramey, Stein, Young and Young, with our reductions and classifiers too:
#     snakemake --cores 8 --configfile configs/hdrda.yaml
# They had 500 replicates. The slow classifiers get only the first few of ours.
format: 1
populations: [ramey]
sample_sizes: [25]
methods:  # on about half as many principal components as a class has rows
  - {name: sy, principal_components: 12, label: SY}
  - {name: be, principal_components: 12, label: BE}
  - {name: sir, principal_components: 12, label: SIR}
  - {name: save, principal_components: 12, label: SAVE}
dimensions: [2]
baselines:
  - {name: dlda, label: Diagonal LDA}
  - {name: hdrda, replicates: 50, label: HDRDA}
  - {name: hdrda, convex: true, replicates: 20, label: Convex HDRDA}
  - {name: centroids, replicates: 30, label: Shrunken centroids}
  - {name: sparse_lda, replicates: 30, label: Sparse LDA}
  - {name: mixture, replicates: 5, label: Mixture}
  - {name: blend, replicates: 5, label: Blend}
  - {name: formula, replicates: 5, label: Formula}
replicates: 200
published: data/published/hdrda.csv
