"""Build the result tables, as lists of rows."""
