"""Finding and typing the mentions of raw text."""
