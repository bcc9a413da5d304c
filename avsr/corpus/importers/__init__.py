"""One module for each public corpus: from its folder to utterances."""
