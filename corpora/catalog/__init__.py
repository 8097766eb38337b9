"""Catalogues of things to recommend: items with their attributes, graph links and reviews."""
