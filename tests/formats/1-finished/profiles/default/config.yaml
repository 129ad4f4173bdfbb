# Snakemake reads this for every run in this folder. Options on the command line win.
logger: ldrlab  # a progress bar in place of pages of job text, which .snakemake/log keeps
rerun-incomplete: true  # redo a job that was cut off
scheduler: greedy  # the default solves an integer program each time a job ends
