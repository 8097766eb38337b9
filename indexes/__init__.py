"""Vectors in, nearest rows out."""
