"""The built-in methods, one a file, in the form that `ldrlab.method` loads."""
