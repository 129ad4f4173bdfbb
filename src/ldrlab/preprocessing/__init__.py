"""Steps that are fitted to training rows before any classifier is. None of them reads a label."""
