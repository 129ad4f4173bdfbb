"""From a table to a cohort: the role and type of each column, and the rows as numbers."""
