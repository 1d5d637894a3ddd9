"""What an item is made of, what it weighs and what it costs."""
