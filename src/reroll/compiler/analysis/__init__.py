"""Facts about a graph that `crack` and the proofs of engines need. Nothing here changes the graph."""
