"""A solitaire game, after Yahtzee: seeds on which a simple greedy player fills a very good card."""
from collections import Counter

TARGET = 310
UPPER = {"ones": 1, "twos": 2, "threes": 3, "fours": 4, "fives": 5, "sixes": 6}
LOWER = ["yahtzee", "large straight", "small straight", "full house", "four of a kind", "three of a kind", "chance"]


def has_run(dice, length):
    faces = set(dice)
    return any(faces.issuperset(range(low, low + length)) for low in range(1, 8 - length))


def score(box, dice):
    if box in UPPER:
        return dice.count(UPPER[box]) * UPPER[box]
    counts = sorted(Counter(dice).values(), reverse=True)
    if box == "yahtzee":
        return 50 if counts[0] == 5 else 0
    if box == "large straight":
        return 40 if has_run(dice, 5) else 0
    if box == "small straight":
        return 30 if has_run(dice, 4) else 0
    if box == "full house":
        return 25 if counts == [3, 2] else 0
    if box == "four of a kind":
        return sum(dice) if counts[0] >= 4 else 0
    if box == "three of a kind":
        return sum(dice) if counts[0] >= 3 else 0
    return sum(dice)


def hold(dice, open_boxes):
    if "large straight" in open_boxes and has_run(dice, 4):
        return sorted(set(dice))
    face, n = max(Counter(dice).items(), key=lambda pair: (pair[1], pair[0]))
    return [face] * n


def keep(rng):
    open_boxes = list(UPPER) + LOWER
    card = {}
    while open_boxes:
        dice = []
        for throw in range(3):
            dice += [rng.randint(1, 6) for _ in range(5 - len(dice))]
            if throw < 2:
                dice = hold(dice, open_boxes)
        box = max(open_boxes, key=lambda b: score(b, dice))
        card[box] = score(box, dice)
        if card[box] == 0:
            return False  # no scratched boxes, please
        open_boxes.remove(box)
    bonus = 35 if sum(card[box] for box in UPPER) >= 63 else 0
    return sum(card.values()) + bonus >= TARGET
