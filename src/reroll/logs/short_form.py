"""Completes a trace whose tracer leaves out the numbers and writes each stack in full. It may be of any size."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from hashlib import sha256

from reroll.logs.events import FRAMES_APART, KINDS, STACK_FIELD, Stack

HEADERS = tuple(b"reroll trace 1\t%s\n" % tracer for tracer in (b"lua", b"node", b"godot", b"c", b"csharp"))
_EVENTS = tuple(f"{kind}\t".encode() for kind in KINDS)

Stacks = dict[bytes, Stack]  # by name, as `@name`


def stack_names(frames: Iterable[str]) -> tuple[str, str]:
    """The names of a stack and of its call site. Folders are left out, since they differ between checkouts."""
    bare = [re.sub(r"^[^<>]*[\\/]", "", frame) for frame in frames]
    name, site = (sha256(ascii(each).encode()).hexdigest()[:10] for each in (bare, bare[:1]))
    return name, site


def completed(lines: Iterable[bytes], stacks: Stacks) -> Iterator[bytes]:
    """Yield each line in the recorder's form, and add each new stack to `stacks`.

    A stream's draws before its first seeding get -1, -2 and so on. That seeding gets 0, and later events count up from
    it. `foreign.numbered` has the same rule. A last line that was cut off is left out.
    """
    numbers: dict[bytes, int] = defaultdict(int)  # by stream: the last number given
    seeded: set[bytes] = set()
    endings: dict[bytes, bytes] = {}  # the cache of `_ending`
    for line in lines:
        if not line.endswith(b"\n"):
            return
        if not line.startswith(_EVENTS):
            yield line
            continue
        fields = line.split(b"\t", STACK_FIELD)  # The stack and all after it stay together.
        if len(fields) <= STACK_FIELD:  # The tracer has left off empty fields.
            fields = [*line[:-1].split(b"\t"), *[b""] * STACK_FIELD][: STACK_FIELD + 1]
        kind, stream, _, call, result, shared, rest = fields
        if stream in seeded and kind != b"note":
            numbers[stream] += 1
        elif kind in (b"seed", b"state"):
            seeded.add(stream)
            numbers[stream] = 0
        elif kind == b"draw":
            numbers[stream] -= 1
        is_numbered = kind == b"draw" or (stream in seeded and kind != b"note")
        number = b"%d" % numbers[stream] if is_numbered else b""
        ending = endings.get(rest) or endings.setdefault(rest, _ending(rest, stacks))
        yield b"\t".join((kind, stream, number, call, result, shared, ending))


def _ending(rest: bytes, stacks: Stacks) -> bytes:
    """Return a line's last three fields, with its stack by name, and add that stack to `stacks`."""
    frames, thread, tag = (*rest.rstrip(b"\r\n").split(b"\t"), b"", b"")[:3]
    name, site = stack_names(filter(None, frames.decode(errors="replace").split(FRAMES_APART)))
    stacks.setdefault(b"@" + name.encode(), Stack(site.encode(), frames))
    return b"@%s\t%s\t%s\n" % (name.encode(), thread, tag)
