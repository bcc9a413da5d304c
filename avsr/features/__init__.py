"""Features of mouths and of sound."""
