"""The cores that several engines share. A core is a state, and the step that gives a draw."""
