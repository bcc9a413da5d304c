"""Combining streams and views."""
