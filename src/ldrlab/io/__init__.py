"""Read and check what users supply, and write files whole or not at all."""
