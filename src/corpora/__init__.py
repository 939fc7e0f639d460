"""Records, relation schemas, and the readers of text and labelled files."""
