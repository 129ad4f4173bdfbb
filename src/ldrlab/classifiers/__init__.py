"""The classifiers, one a file. Each has `fit(moments)`, which gives a stack of quadratic rules."""

from ldrlab.plugins import Folder

CLASSIFIERS = Folder("classifiers", "classifier")
