"""A module for each file format, with `recognises(source)` and `read(source)`. See `corpora.formats`."""
