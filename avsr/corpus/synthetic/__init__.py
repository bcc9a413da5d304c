"""The built-in corpus: drawn heads with synthesised voices, saying connected digits."""
