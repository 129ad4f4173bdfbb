"""What the rules call. No other package imports this one."""
