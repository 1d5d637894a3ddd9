"""Drawing each operation's requests, valid and invalid."""
