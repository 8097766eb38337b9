"""Choosing items for a conversation: from the catalogue alone, or with a head trained on dialogues."""
