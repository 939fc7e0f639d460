"""Finding the labels that are likely wrong."""
