"""Faces that have names."""

import re


def _family(*faces: str) -> dict[str, int]:
    return {name: number for number, face in enumerate(faces) for name in face.split()}


# Faces that belong together, so that one which never turns up still counts. The first name is the one shown.
FAMILIES = (
    _family("rock r", "paper p", "scissors s scissor"),
    _family("heads h head", "tails t tail"),
    _family("false f", "true t"),
    _family("no n", "yes y"),
    _family("left l", "right r"),
)
NAMES = frozenset(name for family in FAMILIES for name in family)


def is_face(cell: str) -> bool:
    """Whether the cell is a named face, or a run of them such as HTTH."""
    return cell.lower() in NAMES or bool(re.fullmatch(r"[01]+|[htHT]+|[rpsRPS]+q?", cell))
