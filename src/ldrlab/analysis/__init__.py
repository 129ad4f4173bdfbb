"""The analysis: which classifier a table allows, how often it will be wrong, and the evidence.

file ─► data/ ─► evaluation/ ─► measures/, checks/ ─► report/
                      └─► model/ ─► predict, validate
"""
