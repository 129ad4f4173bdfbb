"""The maths, as pure functions over stacks of replicates. It imports nothing else of ours."""
