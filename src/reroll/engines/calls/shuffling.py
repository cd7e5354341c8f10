"""The Fisher-Yates shuffle, in the form that most runtimes have."""

from collections.abc import Callable
from typing import TypeVar

Item = TypeVar("Item")  # The type of what is shuffled or picked.


def fisher_yates(items: list[Item], below: Callable[[int], int]) -> list[Item]:
    """Shuffle in place, from the last item down. `below(n)` draws an index under n."""
    for i in range(len(items) - 1, 0, -1):
        j = below(i + 1)
        items[i], items[j] = items[j], items[i]
    return items
