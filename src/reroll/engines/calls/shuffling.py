"""The shuffle that most runtimes use."""

from collections.abc import Callable
from typing import Any


def fisher_yates(items: list[Any], below: Callable[[int], int]) -> list[Any]:
    """Shuffle in place, from the last item down. `below(n)` draws an index under n."""
    for i in range(len(items) - 1, 0, -1):
        j = below(i + 1)
        items[i], items[j] = items[j], items[i]
    return items
