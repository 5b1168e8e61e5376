"""Products, songs and nodes: sessions, baskets and recommending."""
