"""The spaces that a sweep can go through: seeds, text seeds, and positions in streams."""
