"""Fair logs of each shape, and the ways in which games rig dice. Each takes a source and a number of rolls.

It gives the log's text and the keywords for `audit`.
"""

D20 = {"dice": "d20"}


def lines(rolls):
    return "\n".join(map(str, rolls))


def pool(source, number, sides):
    return [source.randint(1, sides) for _ in range(number)]


def d20s(roll):
    return lambda source, count: (lines(roll(source) for _ in range(count)), D20)


def bag(copies):
    def log(source, count):
        faces = list(range(1, 21)) * copies
        rolls = [face for _ in range(count // len(faces) + 2) for face in source.sample(faces, len(faces))]
        return lines(rolls[source.randrange(len(faces)) :][:count]), D20

    return log


def streak_breaker(source, count):
    rolls = []
    for _ in range(count):
        is_due = len(rolls) >= 3 and max(rolls[-3:]) <= 10
        rolls.append(source.randint(11 if is_due else 1, 20))
    return lines(rolls), D20


def no_repeats(source, count):
    rolls = [1]
    while len(rolls) < count:
        rolls.append(source.choice([face for face in range(1, 21) if face != rolls[-1]]))
    return lines(rolls), D20


def streaky(source, count):
    rolls = [1]
    while len(rolls) < count:
        is_low = (rolls[-1] <= 10) == (source.random() < 0.65)
        rolls.append(source.randint(1, 10) + (0 if is_low else 10))
    return lines(rolls), D20


def drifting(source, count):
    """It begins with advantage half of the time, and ends with disadvantage half of the time."""
    tilts = [0.5 - at / count for at in range(count)]
    rolls = [(max if tilt > 0 else min)(pool(source, 1 + (source.random() < abs(tilt)), 20)) for tilt in tilts]
    return lines(rolls), D20


def drops(chance_after, stated):
    def log(source, count):
        results, waited = [], 0
        for _ in range(count):
            waited = 0 if source.random() < chance_after(waited) else waited + 1
            results.append("common" if waited else "rare")
        return lines(results), {"weights": f"rare={stated}, common={100 - stated}"}

    return log


def wide(roll):
    return lambda source, count: (lines(roll(source, at) for at in range(count)), {"values": range(32768)})


def shots(is_hit):
    def log(source, count):
        rows, misses = ["chance,result"], 0
        for _ in range(count):
            chance = source.choice([5, 20, 35, 50, 65, 75, 85, 95])
            misses = 0 if is_hit(source, chance, misses) else misses + 1
            rows.append(f"{chance},{'miss' if misses else 'hit'}")
        return lines(rows), {}

    return log


def table(players, cheat=None):
    def log(source, count):
        rows = ["player,dice,result"]
        for _ in range(count):
            name = source.choice(players)
            number, sides, bonus = source.choice([(1, 20, 0), (1, 20, 5), (1, 20, 2), (2, 6, 3), (1, 8, 0), (8, 6, 0)])
            tries = [sum(pool(source, number, sides)) + bonus for _ in range(2 if name == cheat else 1)]
            rows.append(f"{name},{number}d{sides}+{bonus},{max(tries)}")
        return lines(rows), {}

    return log


def hiding(highest, share):
    """A d20 that is rolled again, so often, for as long as it shows this face or less."""

    def roll(source):
        face = source.randint(1, 20)
        return roll(source) if face <= highest and source.random() < share else face

    return roll


def fudged_crits(source):
    return 20 if source.random() < 0.15 else source.randint(1, 20)


def party(cheat=None, damage=0):
    """Four players' d20s, of which the GM's come from `cheat`. The share `damage` of all rolls are fair d8s."""

    def log(source, count):
        rows = ["player,dice,result"]
        for _ in range(count):
            name, sides = source.choice(PLAYERS), 8 if source.random() < damage else 20
            is_cheating = cheat and name == "GM" and sides == 20
            rows.append(f"{name},d{sides},{cheat(source) if is_cheating else source.randint(1, sides)}")
        return lines(rows), {}

    return log


def sums(dice, roll):
    return lambda source, count: (lines(roll(source) for _ in range(count)), {"dice": dice})


def tally(source, count):
    rolls = pool(source, count, 6)
    return lines(["face,count", *(f"{face},{rolls.count(face)}" for face in range(1, 7))]), {}


def sorted_pools(source, count):
    return lines(", ".join(map(str, sorted(pool(source, 5, 10)))) for _ in range(count // 5)), {"dice": "d10"}


def bot(source, count):
    rows = []
    for _ in range(count // 2):
        number, sides = source.choice([(1, 20), (1, 20), (2, 6), (4, 10)])
        faces = ", ".join(map(str, sorted(pool(source, number, sides))))
        rows.append(f"{source.choice(['ann', 'bo', 'cy'])}: {number}d{sides} ({faces})")
    return lines(rows), {}


def exploding(source):
    face = source.randint(1, 6)
    return face + exploding(source) if face == 6 else face


PLAYERS = ["Ann", "Bo", "Cy", "GM"]
RIGGED = {
    "Advantage on a d20": d20s(lambda source: max(pool(source, 2, 20))),
    "Advantage on 1 roll in 4": d20s(lambda source: max(pool(source, 1 + (source.random() < 0.25), 20))),
    "A d20 that never shows 20": d20s(lambda source: source.randint(1, 19)),
    "A d20 whose 20 comes twice as often": d20s(lambda source: min(source.randint(1, 21), 20)),
    "A shuffle bag of 20": bag(1),
    "A shuffle bag of 100": bag(5),
    "A streak breaker: never four of 10 or less": streak_breaker,
    "Never the same roll twice": no_repeats,
    "High follows high 65% of the time": streaky,
    "Drift from high to low": drifting,
    "A 10% drop that is certain at the 20th try": drops(lambda waited: 1 if waited == 19 else 0.1, 10),
    "A 25% drop whose chance grows, as in Dota": drops(lambda waited: 0.0847 * (waited + 1), 25),
    "A wide range whose low bit alternates": wide(lambda source, at: 2 * source.randrange(16384) + at % 2),
    "Hits by the average of two rolls": shots(lambda source, chance, _: sum(pool(source, 2, 100)) <= 2 * chance),
    "15 points more after each miss": shots(
        lambda source, chance, misses: source.random() * 100 < chance + 15 * misses
    ),
    "One of four players has advantage, with mixed dice": table(PLAYERS, "GM"),
    "A 1 to 5 is rolled again 4 times in 5": d20s(hiding(5, 0.8)),
    "A 1 or 2 is always rolled again": d20s(hiding(2, 1)),
    "One of four players rolls a 1 to 5 again 4 times in 5": party(hiding(5, 0.8)),
    "The same, among as many fair d8s": party(hiding(5, 0.8), damage=0.5),
    "One of four players calls 15% of d20s a 20, among as many fair d8s": party(fudged_crits, damage=0.5),
}
FAIR = {
    "A coin": lambda source, count: (lines(source.choices("HT", k=count)), {}),
    "A d6": sums("d6", lambda source: source.randint(1, 6)),
    "A d20": d20s(lambda source: source.randint(1, 20)),
    "A d100": sums("d100", lambda source: source.randint(1, 100)),
    "2d6": sums("2d6", lambda source: sum(pool(source, 2, 6))),
    "2d6, with no flag": lambda source, count: (lines(sum(pool(source, 2, 6)) for _ in range(count)), {}),
    "4d6kh3": sums("4d6kh3", lambda source: sum(sorted(pool(source, 4, 6))[1:])),
    "An exploding d6": sums("d6!", exploding),
    "Fate dice": lambda source, count: (lines(source.choices("+-0", k=count)), {}),
    "A 3% drop": drops(lambda waited: 0.03, 3),
    "A 25% drop": drops(lambda waited: 0.25, 25),
    "0 to 32,767": wide(lambda source, at: source.randrange(32768)),
    "Reals": lambda source, count: (lines(source.random() for _ in range(count)), {}),
    "A tally": tally,
    "Sorted pools": sorted_pools,
    "Hits with chances": shots(lambda source, chance, _: source.random() * 100 < chance),
    "Four players' mixed dice": table(PLAYERS),
    "Four players' d20s": party(),
    "Four players' d20s and d8s": party(damage=0.5),
    "A dice bot's chat": bot,
}
