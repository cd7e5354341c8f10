"""The odds that were meant, as the user writes them: "1, 1, 2" or "hit=70, miss=30"."""

import re

from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.tables import NUMBER
from reroll.typography import normalized


def parse_weights(text: str) -> list[tuple[str, str]]:
    """Each weight with its name in lower case, which is empty if the weights go by order."""
    text = normalized(text).strip(" ,;")
    if "=" not in text:
        return [("", part.rstrip("%")) for part in re.split(r"[,;:\s]+", text)]
    pairs = re.findall(r"([^=]*)=([^,;]*)[,;]?", text)  # a name may have commas, as a tuple has
    return [(name.strip().lower(), weight.strip().rstrip("% ")) for name, weight in pairs]


def chances_of(text: str, faces: list[str]) -> list[float]:
    """The chance of each face, from weights that are given in the faces' order or by their names."""
    pairs = parse_weights(text)
    by_name = dict(pairs)
    given = [by_name.get(face.lower(), "") for face in faces] if "=" in text else [weight for _, weight in pairs]
    numbers = list(map(_number, given))
    if len(pairs) != len(faces) or not all(number > 0 for number in numbers):
        raise RerollError(
            f'{option("weights")} needs a number above 0 for each of {shorten(", ".join(faces))}, in order ("1, 1, 2") '
            'or by name ("hit=70, miss=30").'
        )
    return [number / sum(numbers) for number in numbers]


def _number(text: str) -> float:
    """The value of a number or of a fraction such as "1/6". It is 0 for any other text."""
    above, _, below = text.replace(" ", "").partition("/")
    if not (NUMBER.fullmatch(above) and NUMBER.fullmatch(below or "1") and float(below or 1)):
        return 0
    return float(above) / float(below or 1)
