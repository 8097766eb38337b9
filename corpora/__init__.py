"""Files in, one Parquet corpus out; and the artifact store that every package shares."""
