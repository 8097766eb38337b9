"""Training the recommendation head on dialogues in which items are named."""
