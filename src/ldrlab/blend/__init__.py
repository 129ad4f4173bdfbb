"""The blend: many quadratic rules, weighed by their held-out fit, and summed into one."""
