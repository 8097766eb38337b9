"""Examples in, a trained network out. Needs no FAISS or Polars."""
