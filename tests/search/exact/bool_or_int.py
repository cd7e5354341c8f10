def drop(rng):
    return False if rng.irandom(99) == 50 else rng.irandom(5)


def keep(rng):
    return isinstance(drop(rng), bool)
