"""What is derived from a finished graph on its way to machine code."""
