"""How each operation's requests are written and drawn."""
