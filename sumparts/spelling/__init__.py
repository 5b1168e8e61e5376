"""What character n-grams say of a word's vector."""
