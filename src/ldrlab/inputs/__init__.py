"""Read and check what users write: configs, population files and data files."""
