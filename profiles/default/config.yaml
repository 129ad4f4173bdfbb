# Snakemake reads this for every run in this folder. Options on the command line win.
force-use-threads: true  # jobs go to ldrlab's warm workers; without it, each starts a Snakemake
logger: ldrlab  # a progress bar in place of pages of job text, which .snakemake/log keeps
max-checksum-file-size: 50000  # enough for code and settings; the receipts check larger files
rerun-incomplete: true  # redo a job that was cut off
scheduler: greedy  # the default solves an integer program each time a job ends
