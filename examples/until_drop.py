def outcome(rng):
    """The number of runs until a 2% drop, which is certain at the 150th."""
    runs = 1
    while runs < 150 and rng.irandom(99) >= 2:
        runs += 1
    return runs
