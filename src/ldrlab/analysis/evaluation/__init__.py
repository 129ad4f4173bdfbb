"""Cross-validation: the folds, what is fitted in each, and the processes that fit it."""
