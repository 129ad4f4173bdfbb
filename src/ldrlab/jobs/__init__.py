"""One module a workflow rule. Each has `run(recipe)`; see `ldrlab.plan.recipes`."""
