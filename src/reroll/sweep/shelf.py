"""What is kept of a search for the next one of the same filter, here and in the user's cache folder.

Kernels are kept as their LLVM text, by which `machine_code` finds their code. Tuned plans are filed under the text of
the first plan too. That plan itself is filed only under a complete digest of the subject, and then the filter need not
be analysed again.
"""

import json
import os
import sys
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple, NotRequired, TypedDict

from reroll.compiler.backend import disk_cache
from reroll.compiler.backend.kernel import SIGNATURE
from reroll.compiler.backend.machine_code import Effort, MachineCode, toolchain
from reroll.sweep.coverage import MarkedKernel, Pick
from reroll.sweep.filters import Filter
from reroll.sweep.program import Tier
from reroll.sweep.spaces.base import Space
from reroll.sweep.subject import Subject


class Rates(NamedTuple):
    """Points a second on one thread."""

    overall: float  # with the time that plain Python takes for undecided points
    kernels: float  # of the kernels alone


class KeptPlan(NamedTuple):
    kernels: tuple[MachineCode, ...]
    rates: Rates
    seconds: float  # how long making the plan took
    is_final: bool = False  # nothing was left to try


# The plan that tuning begins with, the best that it found, and one that has only the scout's kernel.
PlanName = Literal["first", "tuned", "scout"]


class _StoredMarks(TypedDict):
    at: int  # `GeneralKernel.marks_at`
    edges: int
    marked: list[int]
    samples: list[Pick]  # which JSON gives back as lists


class _StoredKernel(TypedDict):
    text: str
    effort: Effort
    scratch_bytes: int
    marks: NotRequired[_StoredMarks]  # of a kernel of the general tier


class _KeptKernel(MachineCode):
    """A kernel that is made from its stored text, and so has no IR."""

    def __init__(self, stored: _StoredKernel) -> None:
        MachineCode.__init__(self, stored["text"], SIGNATURE, stored["effort"])
        self.scratch_bytes = stored["scratch_bytes"]


class _KeptMarkedKernel(_KeptKernel, MarkedKernel):
    def __init__(self, stored: _StoredKernel) -> None:
        super().__init__(stored)
        marks = stored["marks"]
        self.marks_at, self.edges, self.marked = marks["at"], marks["edges"], frozenset(marks["marked"])
        self.samples = [Pick(*each) for each in marks["samples"]]


def _stored(kernel: MachineCode) -> _StoredKernel:
    stored = _StoredKernel(text=kernel.text, effort=kernel.effort, scratch_bytes=kernel.scratch_bytes)
    if isinstance(kernel, MarkedKernel):
        marked = sorted(kernel.marked)
        stored["marks"] = _StoredMarks(at=kernel.marks_at, edges=kernel.edges, marked=marked, samples=kernel.samples)
    return stored


class Shelf:
    """The plans and notes of one filter on one space. Save or load the plan "first" before any other."""

    def __init__(self, space: Space, keep: Filter, tier: Tier) -> None:
        self._space, self._keep, self._tier = space, keep, tier
        self._plans: dict[PlanName, KeptPlan] = {}
        self._kernels: dict[str, MachineCode] = {}  # by their text, so that plans share them
        # Only filters that the user wrote are worth a key, and not those that `crack` makes up. A taped space is laid
        # out by tracing the filter, so its kernels cannot run without that.
        is_wanted = (keep.shared is not None or bool(keep.written)) and not space.is_taped and tier > Tier.PYTHON
        subject = self._subject if is_wanted else None
        self.key: str | None = None  # the cache's key for the plan "first", or None if that plan is not kept
        if subject and subject.is_complete:
            self.key = disk_cache.key_of(_version(), subject.digest, tier.name)

    @cached_property
    def _subject(self) -> Subject | None:
        """None for a list of points, which may be too long to digest."""
        return None if getattr(self._space, "listed", None) else Subject(self._space, self._keep)

    def _key_of(self, name: str, *conditions: object) -> str | None:
        """The key in the cache folder of a plan or a note, or None if it is not kept there."""
        if name == "first":
            return self.key
        if self._subject is None or (name == "scout" and self.key is None):
            return None
        texts = [kernel.text for kernel in self._plans["first"].kernels]
        return disk_cache.key_of(_version(), self._subject.digest, self._tier.name, texts, name, conditions)

    def load(self, name: PlanName) -> KeptPlan | None:
        if name not in self._plans and (key := self._key_of(name)) and (data := disk_cache.read(key)):
            kernels, rates, seconds, is_final = json.loads(data)
            self._plans[name] = KeptPlan(tuple(map(self._kernel, kernels)), Rates(*rates), seconds, is_final)
        return self._plans.get(name)

    def _kernel(self, stored: _StoredKernel) -> MachineCode:
        text = stored["text"]
        if text not in self._kernels:
            self._kernels[text] = _KeptMarkedKernel(stored) if "marks" in stored else _KeptKernel(stored)
        return self._kernels[text]

    def save(self, name: PlanName, plan: KeptPlan) -> None:
        self._plans[name] = plan
        self._kernels |= {kernel.text: kernel for kernel in plan.kernels}
        if key := self._key_of(name):
            fields = [list(map(_stored, plan.kernels)), plan.rates, plan.seconds, plan.is_final]
            disk_cache.write(key, json.dumps(fields).encode())

    def note(self, topic: str, conditions: tuple[object, ...]) -> str | None:
        """The text that `save_note` kept for this topic and these conditions in an earlier search, if any."""
        key = self._key_of(topic, *conditions)
        data = key and disk_cache.read(key)
        return data.decode() if data else None

    def save_note(self, topic: str, conditions: tuple[object, ...], text: str) -> None:
        if key := self._key_of(topic, *conditions):
            disk_cache.write(key, text.encode())

    def discard(self) -> None:
        """Empty the kept plans, whose kernels have been found wrong, so that the next search makes its own."""
        for key in filter(None, map(self._key_of, self._plans)):
            disk_cache.write(key, b"")


@cache
def _version() -> str:
    """A key that changes with Python, the toolchain, and any edit of Reroll."""
    stamps = []
    for folder, _, names in os.walk(Path(__file__).parent.parent):
        statuses = {name: os.stat(os.path.join(folder, name)) for name in names if name.endswith(".py")}
        stamps += [(name, status.st_size, status.st_mtime_ns) for name, status in statuses.items()]
    return disk_cache.key_of(sys.version, sys.flags.optimize, toolchain(), sorted(stamps))
