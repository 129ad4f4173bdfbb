"""The study: the only place that knows its axes, and the paths of its files."""
