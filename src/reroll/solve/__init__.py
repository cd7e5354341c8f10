"""Finding a filter's hits without trying every seed. Solving only proposes seeds, and the whole filter decides."""
