"""An index of replies: building it, and answering from it."""
