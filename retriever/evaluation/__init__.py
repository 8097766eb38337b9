"""Where the true reply ranks, by the path that serves and by BM25."""
