"""From a knowledge graph and raw text to distantly labelled sentences."""
