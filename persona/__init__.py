"""A corpus of threads in, its authors' personas out (Mazaré et al. 2018)."""
