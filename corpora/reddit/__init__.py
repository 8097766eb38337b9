"""Reddit's dumps and API in, a corpus of threads out."""
