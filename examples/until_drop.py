def outcome(rng):
    """The number of runs until a 2% drop, which is certain at the 150th."""
    for run in range(1, 150):
        if rng.irandom(99) < 2:
            return run
    return 150
