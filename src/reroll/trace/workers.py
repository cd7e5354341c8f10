"""Pairing the child processes of two runs. It is no difference if a pool shares the same work out in another way."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import zip_longest

from reroll.logs import Log


def unmatched_children(
    ours: Sequence[Log],
    theirs: Sequence[Log],
    ignores_sites: bool = False,
    ignored: Collection[str] = (),
    with_checkpoints: bool = False,
) -> list[tuple[Log | None, Log | None]]:
    """Return the pairs of children that are left to compare.

    There are none if both runs' children did the same work.
    """
    kinds = (b"draw\t", b"state\t") if with_checkpoints else (b"draw\t",)
    streams = frozenset(name.encode() for name in ignored)
    left, right = ({log: _digest(log, kinds, streams, ignores_sites) for log in logs} for logs in (ours, theirs))
    if sum(left.values()) == sum(right.values()):  # The same events were made, by whichever children.
        return []
    return list(zip_longest(_left_over(left, right), _left_over(right, left)))


def _left_over(own: dict[Log, int], other: dict[Log, int]) -> list[Log]:
    """Return the children that drew and have no equal in the other run, or all that drew if each has one."""
    busy = [log for log, digest in own.items() if digest]
    return [log for log in busy if own[log] not in other.values()] or busy


@lru_cache(maxsize=256)
def _digest(log: Log, kinds: tuple[bytes, ...], ignored: frozenset[bytes], ignores_sites: bool) -> int:
    """A digest of the log's events that ignores their order, so that the digests of several logs add up."""
    sites = {} if ignores_sites else {name: site for name, (site, _) in log.stacks.items()}
    total = 0
    for place, line in log.lines():
        if line.startswith(kinds):
            try:
                _, stream, _, call, result, _, stack, _, _ = line.split(b"\t")
            except ValueError:
                log.event(place, line)  # This raises, since the line is damaged.
                continue
            if stream not in ignored:
                total += hash(b"\t".join((call, result, sites.get(stack, b""))))
    return total
