"""Word errors, intervals and significance."""
