"""Why two words are similar, and how two corpora differ."""
