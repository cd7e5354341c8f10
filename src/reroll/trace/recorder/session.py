"""One recording: its streams, and the lines that it writes. docs/trace-format.md says what they mean.

A stream's life, for `rng = Random(); rng.random(); rng.seed(42); rng.random()` in `main`:

    entropy   main.Random   (no number)   the system's seed leaves it unseeded
    draw      main.Random   -1            draws count down until the first seeding
    seed      main.Random   0             the name stays, since it has been drawn from
    draw      main.Random   1

Had it been seeded before any draw, its name would have become `main.Random(42)`. The fields of a line are written twice
in `draw` and once in `_event`, and those three must agree.
"""

from __future__ import annotations

import os
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from itertools import count
from random import SystemRandom
from types import CodeType, FrameType
from typing import Any

from .describing import describe, digest
from .output import Output
from .stacks import is_importing_a_package, one_field, stack_of

MAX_STACKS = 100_000  # that are remembered. A forgotten stack is defined again when it is next met.
MAX_SEED_IN_NAME = 24  # A seed of this many characters or more is replaced by its digest in a stream's name.


class Stream:
    """What is known of one generator, whose events form a stream in the trace."""

    __slots__ = ("beginning", "first_thread", "is_named", "is_secret", "is_seeded", "name", "numbers", "watch")

    def __init__(self, name: str, is_named: bool, is_secret: bool) -> None:
        self.name = name
        self.is_named = is_named  # The name is final. Until then, the first seeding adds its seed to the name.
        self.is_secret = is_secret  # It is a cryptographic generator, whose values are never written.
        self.is_seeded = False
        self.beginning = f"draw\t{name}\t"  # how each of its draws' lines begins
        self.numbers: Iterator[int] = count(-1, -1)  # until the first seeding, which is 0
        self.first_thread: str | None = None  # the first that drew since the last seeding
        self.watch: weakref.ref[object] | None = None  # It removes the stream when the generator dies.


TAG: ContextVar[str] = ContextVar("tag", default="")  # each thread and each asyncio task has its own


class _Here(threading.local):
    """The current thread's name in the trace, which is empty for the main thread."""

    def __init__(self) -> None:
        self.thread = one_field(threading.current_thread().name).replace("MainThread", "")


class Session:
    """Turns the hooks' reports into lines of the trace. `depth` is the most frames that a stack has."""

    def __init__(self, output: Output, depth: int) -> None:
        self.output, self.depth, self.here = output, depth, _Here()
        self.streams: dict[int, Stream] = {}  # by the generator's id
        # `reroll check` replaces these two callbacks.
        self.on_unseeded_draw: Callable[[str, str, FrameType], None] = lambda stream, stack, frame: None
        self.on_seeding: Callable[[object], None] = lambda generator: None
        self._stacks: dict[tuple[int, ...], str] = {}  # names, by each frame's code id and instruction offset in turn
        self._codes: dict[int, CodeType] = {}  # These are kept alive, so that no other code takes their ids.
        self._depths = range(depth)
        self._importing: set[str] = set()  # stacks inside a package's import, where SciPy, say, makes unseeded draws
        self._made: Counter[str] = Counter()  # how many streams have been given each name
        self.in_place_of_secrets = f"secret {os.urandom(4).hex()}"  # it differs from run to run, as they do
        self._checkpoints, self._frames = count(), count(1)

    def after_fork(self) -> None:
        """Give a forked child a trace of its own, in which every stack must be defined again."""
        self.output, self._stacks, self.here = Output(self.output.main_path, self.output.last), {}, _Here()

    def close(self) -> None:
        self.output.close()

    def add_stream(self, generator: object, frame: FrameType, name: str = "") -> Stream:
        """Begin a stream for a generator, which must allow weak references. A given name is final."""
        stream = Stream(
            name or self._new_name(frame, type(generator).__name__), bool(name), isinstance(generator, SystemRandom)
        )
        key, streams = id(generator), self.streams
        stream.watch = weakref.ref(generator, lambda _: streams.pop(key, None))
        streams[key] = stream
        return stream

    def _new_name(self, frame: FrameType, what: str) -> str:
        """Return a new stream name, such as `World.Random(42)`, from the function or class that made the generator.

        Unlike a serial number, that stays the same if a run makes other generators first.
        """
        code, maker = frame.f_code, frame.f_code.co_name.strip("<>")
        if maker.endswith("init__") and code.co_argcount:
            maker = type(frame.f_locals.get(code.co_varnames[0])).__name__
        name = one_field(f"{maker}.{what}")
        self._made[name] = number = self._made[name] + 1
        return name if number == 1 else f"{name}#{number}"

    def _stack(self, frame: FrameType) -> str:
        """Return the name of the stack that ends in this frame, and define it in the trace if it is new."""
        places: list[int] = []
        outer: Any = frame
        for _ in self._depths:
            places += id(outer.f_code), outer.f_lasti
            if (outer := outer.f_back) is None:
                break
        return self._stacks.get(key := tuple(places)) or self._define(key, frame)

    def _define(self, key: tuple[int, ...], frame: FrameType) -> str:
        """Write a new stack's definition, and remember its name under `key`."""
        stack, outer = stack_of(frame, self.depth), frame
        self._write(stack.definition)
        if is_importing_a_package(frame):
            self._importing.add(stack.name)
        for _ in range(len(key) // 2):  # The key has two numbers for each frame.
            self._codes[id(outer.f_code)] = outer.f_code
            outer = outer.f_back or outer
        if len(self._stacks) >= MAX_STACKS:
            self._stacks.clear()
        self._stacks[key] = stack.name
        return stack.name

    def draw(self, generator: object, frame: FrameType, call: str, result: Any) -> None:
        """Record a draw. This is the hot path, so it avoids function calls.

        `call` must hold no tab or line break. A line goes out in one write, so that threads need no lock.
        """
        stream = self.streams.get(id(generator)) or self.add_stream(generator, frame)
        thread = self.here.thread
        stack = (self.depth == 1 and self._stacks.get((id(frame.f_code), frame.f_lasti))) or self._stack(frame)
        if not stream.is_seeded:
            if stack in self._importing:
                return None
            self.on_unseeded_draw(stream.name, stack, frame)
        if stream.is_secret:
            call, result = f"{call.partition('(')[0]}(...)", self.in_place_of_secrets
        kind, number = type(result), next(stream.numbers)
        # For these results `repr` gives what `describe` would, and sooner: they are too short to be abridged or to hold
        # an address.
        is_plain = kind is float or (kind is int and result.bit_length() < 500) or (kind is str and len(result) < 9)
        text = repr(result) if is_plain else describe(result)
        if stream.first_thread is None:
            stream.first_thread = thread
        elif stream.first_thread != thread:  # A second thread shares the stream, so the field "shared" is filled in.
            text += f"\t{thread or 'main'}"
            return self._write(f"{stream.beginning}{number}\t{call}\t{text}\t@{stack}\t{thread}\t{TAG.get()}\n")
        data = f"{stream.beginning}{number}\t{call}\t{text}\t\t@{stack}\t{thread}\t{TAG.get()}\n".encode()
        try:
            self.output.write(data)
        except ValueError:  # The output's window is full.
            self.output.overflow(data)
        return None

    def seed(self, generator: object, frame: FrameType, call: str, is_entropy: bool) -> None:
        """Record a seeding. `is_entropy` says that the system chose the seed, which leaves the stream unseeded."""
        stream = self.streams.get(id(generator)) or self.add_stream(generator, frame)
        if stream.is_secret:
            call = f"{call.partition('(')[0]}()"
        if not (stream.is_seeded or is_entropy):
            if not stream.is_named and stream.first_thread is None:  # threads make their generators in any order
                seed = call[call.find("(") + 1 : -1].partition(", state=")[0]
                if len(seed) >= MAX_SEED_IN_NAME:
                    seed = digest(seed)
                name = self._new_name(frame, f"{type(generator).__name__}({seed})")
                stream.name, stream.beginning = name, f"draw\t{name}\t"
            stream.is_seeded, stream.numbers = True, count()
        stream.is_named |= stream.first_thread is not None
        stream.first_thread = None
        number = next(stream.numbers) if stream.is_seeded else ""
        self._event("entropy" if is_entropy else "seed", stream.name, number, call, "", frame)
        if not is_entropy:
            self.on_seeding(generator)

    def checkpoint(self, frame: FrameType, name: str, text: str) -> None:
        self._event("state", "checkpoints", next(self._checkpoints), one_field(name), text, frame)

    def mark_frame(self, label: str | None) -> None:
        number = next(self._frames)
        self._write(f"frame\t{number if label is None else one_field(label)}\n")

    def _event(self, kind: str, stream: str, number: object, call: str, result: str, frame: FrameType) -> None:
        where = f"@{self._stack(frame)}\t{self.here.thread}\t{TAG.get()}"
        self._write(f"{kind}\t{stream}\t{number}\t{call}\t{result}\t\t{where}\n")

    def _write(self, line: str) -> None:
        try:
            self.output.write(line.encode())
        except ValueError:
            self.output.overflow(line.encode())
