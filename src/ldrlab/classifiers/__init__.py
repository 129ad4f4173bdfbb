"""The classifiers, one per file. Its `fit(moments)` gives a stack of quadratic rules."""

from ldrlab.plugins import Folder

CLASSIFIERS = Folder("classifiers", "classifier")
