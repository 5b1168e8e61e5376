"""`TextClassifier`: several linear models of a text's words, blended into one table of weights."""
