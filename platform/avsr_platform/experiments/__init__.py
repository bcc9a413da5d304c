"""Experiments as data: the file, its settings, and the plan that it gives on a corpus."""
