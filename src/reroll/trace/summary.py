"""A trace's draws, summed by call site and by stack."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reroll.logs import Log
from reroll.logs.events import FIELDS, FRAMES_APART, STACK_FIELD

MAX_FRAMES = 64  # of a stack that go into the tree, which is walked by recursion when it is shown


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
        if fields[0] == b"draw" and len(fields) == FIELDS:
            _, stream, _, call, _, _, stack, _, _ = fields
            function = call.partition(b"(")[0]
            maker = stream.partition(b"(")[0].partition(b"#")[0]
            counts[stack, function, maker] += 1
        else:
            log.event(place, line)  # which raises if it is damaged
    totals: Counter[tuple[str, ...]] = Counter()
    for (stack, function, stream), count in counts.items():
        site = log.stack(stack).frames.partition(FRAMES_APART.encode())[0]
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
        stacks = Counter(row[STACK_FIELD] for row in rows if row[0] == b"draw" and len(row) == FIELDS)
        for stack, count in stacks.items():
            frames = log.stack(stack).frames.decode(errors="replace") or "no call site"
            branch = root
            for frame in reversed(frames.split(FRAMES_APART)[:MAX_FRAMES]):
                branch = branch.children.setdefault(frame, Branch(frame, [0] * len(logs)))
                branch.draws[side] += count
    return root
