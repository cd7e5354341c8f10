"""The values in a trace, which are text: a call's arguments, and whether two differ only in order."""

import re

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[^"'()\[\]{},]+|.""")  # a string, other text or a sign
_ABRIDGED = re.compile(r"\.\.\. (?P<count>\d+) items(?: #\w+/(?P<bag>\w*))?$")  # `bag` is a digest that ignores order
MAX_DEPTH = 50  # of brackets, so that no trace can exhaust the stack


def items(text: str) -> list[str]:
    """Split what stands between the outermost brackets at its own commas: "f(1, [2, 3])" gives "1" and "[2, 3]"."""
    found: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(text):
        if token in ")]}":
            depth -= 1
        if depth == 1 and token == ",":
            found.append([])
        elif depth > 0:
            found[-1].append(token)
        if token in "([{":
            depth += 1
    return [item for tokens in found if (item := "".join(tokens).strip())]


def length(text: str) -> int:
    """The length of a sequence, whose text may be abridged."""
    parts = items(text)
    return int(abridged["count"]) if parts and (abridged := _ABRIDGED.match(parts[-1])) else len(parts)


def _sorted(text: str, depth: int = 0) -> str:
    """Sort the items of each collection in a value, so that a reordered value gives the same text."""
    # The opening bracket, after any keyword or dict key.
    start = re.match(r"(\w+=|[^\[({'\"]*: )?[\[({]", text)
    if not start or depth > MAX_DEPTH:
        return text
    parts = items(text[start.end() - 1 :])
    if parts and (abridged := _ABRIDGED.match(parts[-1])):
        return f"{start[0]}{abridged['count']} {abridged['bag']}" if abridged["bag"] else text
    inner = [_sorted(part, depth + 1) for part in parts]
    is_record = start[0][-1] == "(" and depth > 0  # (x, y) is not (y, x) in another order
    return start[0] + ", ".join(inner if is_record else sorted(inner))


def is_reordering(a: str, b: str) -> bool:
    """Whether two different values hold the same items."""
    return a != b and _sorted(a) == _sorted(b)


def is_reordered_call(a: str, b: str) -> bool:
    """Whether two different calls have the same arguments, but for the order of the items within those."""
    if a.startswith("choose("):  # its arguments are the items
        return is_reordering(a.removeprefix("choose"), b.removeprefix("choose"))
    return a != b and list(map(_sorted, items(a))) == list(map(_sorted, items(b)))
