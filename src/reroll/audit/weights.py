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
    pairs = parse_weights(text)
    by_name = dict(pairs)
    given = [by_name.get(face.lower(), "") for face in faces] if "=" in text else [weight for _, weight in pairs]
    if len(pairs) != len(faces) or not all(NUMBER.fullmatch(each) and float(each) > 0 for each in given):
        raise RerollError(
            f'{option("weights")} needs a number above 0 for each of {shorten(", ".join(faces))}, in order ("1, 1, 2") '
            'or by name ("hit=70, miss=30").'
        )
    total = sum(map(float, given))
    return [float(each) / total for each in given]
