"""What the columns of a record mean, whichever file format holds it. See `registry`."""
