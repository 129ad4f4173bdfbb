"""The formula: ridge logistic regression, with skewed features logged."""
