"""Lipreading and audio-visual speech recognition: arrays in, arrays out."""
