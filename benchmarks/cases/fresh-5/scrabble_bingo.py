"""The opening racks, after Scrabble: I can lay a bingo from my study list, and the opponent draws badly."""
from collections import Counter

TARGET = 28  # face value of the opponent's rack

TILES = dict(A=9, B=2, C=2, D=4, E=12, F=2, G=3, H=2, I=9, J=1, K=1, L=4, M=2,
             N=6, O=8, P=2, Q=1, R=6, S=4, T=6, U=4, V=2, W=2, X=1, Y=2, Z=1)
GROUPS = {1: "AEILNORSTU", 2: "DG", 3: "BCMP", 4: "FHVWY", 5: "K", 8: "JX", 10: "QZ"}
VALUE = {letter: points for points, letters in GROUPS.items() for letter in letters}

WORDS = """
RETAINS TRAINED SENATOR TOENAIL RELATION ORIENTS DETAILS LATRINE ROUTINE TEARING
SEALING READING ISOLATE NEAREST ENTRIES STORAGE DONATES ANOTHER PAINTER CERTAIN
MINARET OUTLINE ROASTED SOLDIER ELATION AGONIES URINATE TRAILED ERASING NEUTRAL
""".split()
SEVENS = [word for word in WORDS if len(word) == 7]


def new_bag():
    return list("".join(letter * count for letter, count in TILES.items()) + "??")


def draw_rack(rng, bag):
    return "".join(bag.pop(rng.nextInt(len(bag))) for _ in range(7))


def playable(word, rack):
    missing = Counter(word) - Counter(rack)
    return sum(missing.values()) <= rack.count("?")


def keep(rng):
    bag = new_bag()
    mine = draw_rack(rng, bag)
    if not any(playable(word, mine) for word in SEVENS):
        return False
    theirs = draw_rack(rng, bag)
    if "?" in theirs or "S" in theirs:
        return False
    vowels = [tile for tile in theirs if tile in "AEIOU"]
    return len(vowels) <= 1 and sum(VALUE[tile] for tile in theirs) >= TARGET
