"""Drawings and their geometry, in NumPy."""
