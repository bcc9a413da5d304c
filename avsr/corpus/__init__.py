"""Corpora: manifests, grammars, importers and the built-in corpus."""
