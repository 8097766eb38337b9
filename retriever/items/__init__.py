"""A stored catalogue, and what can be read about it in typed text. Nothing here needs dialogues."""
