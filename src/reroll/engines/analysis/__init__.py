"""Finding the algebra that an engine's step obeys, and skipping draws with it."""
