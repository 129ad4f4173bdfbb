"""A comparison of models on one table: its models, and its files in DIR/.ldrlab."""

from ldrlab.methods import METHODS
from ldrlab.plugins import BASELINES
from ldrlab.study.code import code_digest
from ldrlab.study.keys import Plugin

SAVED = "blend"
RIVALS = ("logistic", "svm", "forest", "sy", "be", "sir", "save", "sy_shrunk", "chernoff", "dr")
SHARES = (25, 50, 75)  # of the training rows, in percent, for the learning curve

FOLDER = ".ldrlab"
TABLE, ABOUT = "table.npz", "about.json"  # which the command writes
FOLDS = "results/folds.npz"
SCORES = "results/scores/{model}.npz"
LEARNING = "results/learning/{share}.npz"
CLOSING = "results/closing.txt"
# The command copies these to DIR.
PUBLISHED = {
    name: f"results/{name}"
    for name in ("summary.json", "comparison.csv", "model.npz", "rows.csv", "report.html")
}


def model(name: str) -> Plugin:
    folder = BASELINES if name in BASELINES.built_in else METHODS
    return Plugin(name, name, code_digest(folder.file(name)))
