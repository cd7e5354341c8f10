"""After Boggle: a shaken tray that holds many of the words we have practised."""

DICE = """AAEEGN ABBJOO ACHOPS AFFKPS AOOTTW CIMOTU DEILRX DELRVY
          DISTTY EEGHNW EEINSU EHRTVW EIOSST ELRTTY HIMNQU HLNNRZ""".split()
WORDS = ["STONE", "NOTES", "TONES", "ONSET", "HONEST", "OTHER", "THOSE", "SHORE", "STORE", "TREES", "SHEET", "THERE"]
POINTS = {5: 2, 6: 3}
GOAL = 14

NEIGHBOURS = {
    (r, c): [(r + dr, c + dc) for dr in (-1, 0, 1) for dc in (-1, 0, 1)
             if (dr or dc) and 0 <= r + dr < 4 and 0 <= c + dc < 4]
    for r in range(4)
    for c in range(4)
}


def shake(rng):
    dice = DICE[:]
    rng.shuffle(dice)
    letters = "".join(rng.choice(die) for die in dice)
    return [letters[i:i + 4] for i in range(0, 16, 4)]


def trace(tray, rest, path):
    if not rest:
        return True
    return any(
        trace(tray, rest[1:], path + [(r, c)])
        for r, c in NEIGHBOURS[path[-1]]
        if tray[r][c] == rest[0] and (r, c) not in path
    )


def has_word(tray, word):
    return any(trace(tray, word[1:], [(r, c)]) for r, c in NEIGHBOURS if tray[r][c] == word[0])


def keep(rng):
    tray = shake(rng)
    found = [word for word in WORDS if has_word(tray, word)]
    return sum(POINTS[len(word)] for word in found) >= GOAL
