"""What keeps replies safe and true to the persona, whichever model retrieved them."""
