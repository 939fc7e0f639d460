"""SuRE: relation extraction by summarization, with one-pass trie scoring."""
