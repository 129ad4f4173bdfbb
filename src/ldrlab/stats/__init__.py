"""The statistics, as pure functions over stacks of replicates."""
