"""What `ldrlab compare` found: the numbers, the sentences and the figures."""
