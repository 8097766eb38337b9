"""How the shipped models are made. `make model` runs these in order."""
