"""Recognisers taught from a few examples, and finding symbols in whole diagrams."""
