"""How each operation's requests are written, for the sweep and for exploration alike."""
