"""Goals and facts: what a text says of them, where a conversation stands, and how lines are refilled."""
