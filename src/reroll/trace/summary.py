"""A trace's draws, summed by call site and by stack."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reroll.logs import Log
from reroll.logs.events import FRAMES_APART

MAX_FRAMES = 64  # frames of a stack, in a tree


class SiteTotal(NamedTuple):
    draws: int
    site: str  # `file:line in function`
    function: str
    stream: str  # without its seed and number, where one function makes many


def by_site(log: Log) -> list[SiteTotal]:
    """The draws at each call site, the busiest first."""
    counts: Counter[tuple[bytes, bytes, bytes]] = Counter()
    for place, line in log.lines():
        fields = line.split(b"\t")
        if fields[0] == b"draw" and len(fields) == 9:
            counts[fields[6], fields[3].partition(b"(")[0], fields[1].partition(b"(")[0].partition(b"#")[0]] += 1
        else:
            log.event(place, line)  # which raises if it is damaged
    totals: Counter[tuple[str, ...]] = Counter()
    for (stack, function, stream), count in counts.items():
        site = log.stacks.get(stack, (b"", b""))[1].partition(FRAMES_APART.encode())[0]
        totals[tuple(each.decode(errors="replace") for each in (site, function, stream))] += count
    return [SiteTotal(count, *key) for key, count in totals.most_common()]


@dataclass
class Branch:
    frame: str
    draws: list[int]  # in each log, from this frame and those that it calls
    children: dict[str, "Branch"] = field(default_factory=dict)


def call_tree(logs: Sequence[Log]) -> Branch:
    """The draws summed by stack, from the outermost frames inwards."""
    root = Branch("", [0] * len(logs))
    for side, log in enumerate(logs):
        rows = (line.split(b"\t") for _, line in log.lines())
        for stack, count in Counter(row[6] for row in rows if row[0] == b"draw" and len(row) == 9).items():
            frames = log.stacks.get(stack, (b"", b""))[1].decode(errors="replace") or "no call site"
            branch = root
            for frame in reversed(frames.split(FRAMES_APART)[:MAX_FRAMES]):
                branch = branch.children.setdefault(frame, Branch(frame, [0] * len(logs)))
                branch.draws[side] += count
    return root
