"""The values in a trace, which are text: a call's arguments, and whether two differ only in order."""

import re

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[^"'()\[\]{},]+|.""")
_ABRIDGED = re.compile(r"\.\.\. (\d+) items(?: #\w+/(\w*))?$")
MAX_DEPTH = 50


def items(text: str) -> list[str]:
    """What stands between the outermost brackets, split at its own commas."""
    found: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(text):
        depth -= token in ")]}"
        if depth == 1 and token == ",":
            found.append([])
        elif depth > 0:
            found[-1].append(token)
        depth += token in "([{"
    return [item for tokens in found if (item := "".join(tokens).strip())]


def length(text: str) -> int:
    """The length of a sequence, whose text may be abridged."""
    parts = items(text)
    return int(abridged[1]) if parts and (abridged := _ABRIDGED.match(parts[-1])) else len(parts)


def _sorted(text: str, depth: int = 0) -> str:
    start = re.match(r"(\w+=|[^\[({'\"]*: )?[\[({]", text)
    if not start or depth > MAX_DEPTH:
        return text
    parts = items(text[start.end() - 1 :])
    if parts and (abridged := _ABRIDGED.match(parts[-1])):
        return f"{start[0]}{abridged[1]} {abridged[2]}" if abridged[2] else text
    inner = [_sorted(part, depth + 1) for part in parts]
    is_record = start[0][-1] == "(" and depth > 0  # (x, y) is not (y, x) in another order
    return start[0] + ", ".join(inner if is_record else sorted(inner))


def is_reordering(a: str, b: str) -> bool:
    """Whether two different values hold the same items."""
    return a != b and _sorted(a) == _sorted(b)


def is_reordered_call(a: str, b: str) -> bool:
    if a.startswith("choose("):  # its arguments are the items
        return is_reordering(a.removeprefix("choose"), b.removeprefix("choose"))
    return a != b and list(map(_sorted, items(a))) == list(map(_sorted, items(b)))
