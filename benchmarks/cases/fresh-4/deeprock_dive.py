"""After Deep Rock Galactic: a Deep Dive with plenty of nitra in all three stages, and few swarms."""

GOAL = 1130.0
HAZARD = (3.0, 3.5, 3.5)


def nitra_in_cave(rng, length):
    total = 0.0
    for _ in range(rng.RandRange(3, 5) + length):
        vein = rng.FRandRange(20.0, 60.0)
        if rng.FRand() < 0.15:  # on the ceiling: nobody gets all of it
            vein *= 0.5
        total += vein
    return total


def count_swarms(rng, minutes, hazard):
    clock = rng.FRandRange(120.0, 300.0)
    swarms = 0
    while clock < minutes * 60:
        swarms += 1
        clock += rng.FRandRange(350.0, 500.0) - 30.0 * hazard
    return swarms


def keep(rng):
    nitra = 0.0
    swarms = 0
    for stage, hazard in enumerate(HAZARD):
        length = rng.RandRange(1, 3)
        complexity = rng.RandRange(1, 3)
        mined = nitra_in_cave(rng, length)
        if stage > 0 and rng.RandHelper(8) == 0:  # a rich anomaly
            mined *= 1.25
        if mined < 240:
            return False
        nitra += mined
        swarms += count_swarms(rng, 6 + 3 * length + 2 * complexity, hazard)
    return swarms <= 9 and nitra >= GOAL
