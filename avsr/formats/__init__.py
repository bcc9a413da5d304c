"""The file formats of other speech tools."""
