"""What a report says of a sighting: its one sentence, and whether an SDK could send it."""
