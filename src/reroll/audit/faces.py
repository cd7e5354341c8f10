"""Faces that have names, and the dice that people usually roll."""

import re


def _family(*faces: str) -> dict[str, int]:
    """Each name with its face's number. Each argument lists the names of one face."""
    return {name: number for number, face in enumerate(faces) for name in face.split()}


# Faces that belong together, so that one which never turns up still counts. The first name is the one shown.
FAMILIES = (
    _family("rock r", "paper p", "scissors s scissor"),
    _family("heads h head", "tails t tail"),
    _family("false f", "true t"),
    _family("no n", "yes y"),
    _family("left l", "right r"),
)
EVEN_FAMILIES = FAMILIES[:2]  # the others may be meant to come at any rate
FATE = {"-": -1, "\u2212": -1, "minus": -1, "0": 0, "blank": 0, "+": 1, "plus": 1}
# Whether each word means a hit.
HITS = {
    **dict.fromkeys("miss missed no n false f 0 fail failed failure loss lose lost x".split(), False),
    **dict.fromkeys("hit crit critical graze grazed yes y true t 1 success succeeded pass win won".split(), True),
}
IN_WORDS = {
    word: str(number)
    for number, word in enumerate("zero one two three four five six seven eight nine ten eleven twelve".split())
}
USUAL_SIDES = (2, 3, 4, 6, 8, 10, 12, 20, 100)
NAMES = frozenset(name for family in FAMILIES for name in family)


def is_face(cell: str) -> bool:
    """Whether the cell is a named face, or a run such as "HTTH", "0110", "+-0+" or "rpsq" ("q" quits a duel)."""
    return cell.lower() in NAMES or bool(re.fullmatch(r"[01]+|[-+0]{1,8}|[htHT]+|[rpsRPS]+q?", cell))
