"""Boosted Haar-feature localisers, trained on annotated frames (multi-view paper, sections 4.1 and 4.2)."""
