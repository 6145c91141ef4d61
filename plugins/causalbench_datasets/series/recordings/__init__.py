"""Twenty real recordings: where each comes from, how it becomes a table, and its labels."""
