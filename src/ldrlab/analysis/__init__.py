"""The analysis: which classifier a table allows, how often it will be wrong, and the evidence."""
