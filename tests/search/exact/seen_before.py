seen = set()


def keep(rng):  # the lowest seed for each starting class
    kind = rng.irandom(19)
    if kind in seen:
        return False
    seen.add(kind)
    return True
