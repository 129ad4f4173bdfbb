"""What the `ldrlab` command does, one file a subcommand."""
