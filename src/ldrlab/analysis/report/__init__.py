"""All that an analysis gives its user: lines, tables, the summary and the page."""
