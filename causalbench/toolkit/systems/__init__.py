"""Random messy systems whose graph is known. Nothing in them was fitted to a recording."""
