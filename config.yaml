# The study. As shipped, it is the paper's.
format: 1  # of this file

# Every random number derives from the seed and the names of the population and n.
seed: 2015

# Training samples per cell. Raising it computes only the new ones.
replicates: 10000

# Optional: stop a cell once its standard error is below this. `replicates` is then the cap.
# precision: 0.001

# Each is data/populations/NAME.yaml, in this folder or else among ldrlab's own.
# Also built in: spectf_all, tails, correlated, skewed, mixture, waveform, ramey.
# `ldrlab add` writes one for your data.
populations: [config1, config2, config3, config4, config5, spectf]

# Training observations per class. A list, such as [10, 40], gives each class its own.
sample_sizes: [25, 50]

# Also built in: lda, lad, pca, chernoff, dr, sy_whitened, sy_shrunk, sy_haff, sy_haff_hldr,
# sy_ledoit_wolf, sy_glasso. Name a method of your own by its file, in Python or R: methods/mine.py.
# {name: sy_shrunk, shrinkage: [0.1, 0.5], label: Shrunk SY} runs both values, and with
# `shrinkage: {tune: [0.1, 0.5]}` each training sample picks one. The full dimension runs too.
# With more features than rows, write {name: sy, principal_components: 10}.
# [] runs the baselines alone.
methods: [sy, be, sir, save]

# The dimensions r to reduce to. One above a method's limit is skipped.
dimensions: [1, 2, 3]

# Criteria that pick r from each training sample: cv for any method, aic, bic and lrt for lad,
# li for sir, and permutation, which is slow, for any method.
choose_r: []

# Optional: find the sample size at which each method reaches this error.
# target_error: 0.2

# The classifiers that follow each reduction, and that also run in full dimension. The default is
# quadratic. Also: linear, shrunk_quadratic, shrunk_linear, or anything that `baselines` takes.
# classifiers: [quadratic, linear]

# Classifiers that run in full dimension on the same samples: mixture, blend, formula, logistic,
# lasso, pls, svm, forest, dlda, hdrda, centroids, sparse_lda, or a file of your own. They take
# parameters and labels as methods do. Most are slow, so write {name: forest, replicates: 100}.
baselines: []

# true: divide each feature by its pooled standard deviation in the training sample,
# before the reduction.
standardize: false

# Optional: test each other method against this one, which takes fewer populations than all pairs.
# reference: sy

# Optional: a table of published error rates to compare with. Its columns are
# population, n, method, r, classifier, epmc, se and source.
# published: stated.csv

# A slow cell is split into this many jobs, for as many cores or nodes. It changes no result.
parts: 8

# true: also make the singular values, separability and other tables and figures that explain
# the paper. A study with one of its populations and one of its methods always does.
extras: false

# The folder that a run writes. Give each study its own.
results: results

# true: never touch the network, and use the snapshots in data/uci.
offline: false

# Two figures that explain the separability measures. The paper's study draws them, and any other
# does with `snakemake figures`. `teaching: false` leaves them out.
teaching:
  # Classes in the plane, drawn once with each list of covariances.
  means: [[-3, -1], [3, -1], [0, 3]]
  wide_covariances: [[[6, 4], [4, 5]], [[5, -3], [-3, 6]], [[7, 2], [2, 3]]]
  tight_covariances: [[[0.3, 0], [0, 0.3]], [[0.5, 0], [0, 0.2]], [[0.2, 0], [0, 0.5]]]
  # Distances between the means of two unit normals, one ROC panel each.
  separations: [0, 1, 2.5, 8]
  # Observations per class, in both figures.
  points: 300
