"""Catching a filter, as plain Python runs it, at something that no seed decides.

The compiler refuses such a line if it gets that far. Here it is refused when it runs, so that a line which never does
is harmless. Watching is slow, so it is done only for a filter that mentions a source of chance. There are three ways:

- A profiler (`sys.setprofile`) sees calls of an unseeded `random.Random`, of clocks and of the system's entropy. If the
  filter can only get at those through the modules `random` and `time`, it starts when one of the two is touched.
- `hash` is replaced while the filter runs, since the hash of a string differs from run to run.
- The state of NumPy's shared generator is compared before and after.

`Watch` is made once for a filter, and chooses among those ways from the names that the filter mentions. `_WatchedSeed`
is made for each run, and holds the profiler. For example, `random.random()` is refused, while `random.seed(seed)`
followed by the same call is not, since the profiler has seen that generator get a seed.

To watch for another built-in, make `Watch.__init__` turn the profiler on for a filter that mentions it (usually through
`reads_world`), and recognise its call in `_WatchedSeed._on_built_in`. Mentioning too much only costs time, since
nothing is refused until it runs. A new function of `time` needs only an entry in `_CLOCK_ARGUMENTS`.
"""

import builtins
import datetime
import os
import random
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from numbers import Number
from types import FrameType, ModuleType
from typing import Any, TypeVar

from reroll.compiler.errors import Unpredictable, salted_hash
from reroll.compiler.frontend.reading.data_model import is_generated, is_unseeded_generator, is_written
from reroll.errors import RerollError
from reroll.files.owners import is_installed, is_reserved, is_users, is_users_file
from reroll.sweep.references import References

# The profiler watches this many seeds to their ends, also if the filter only uses an installed package, which may draw
# for it. Later seeds are watched only while something unseeded is within reach, since profiling is slow.
FIRST_RUNS = 32

T = TypeVar("T")

_HASH = builtins.hash
_SHARED_RANDOM = random.random.__self__  # type: ignore[attr-defined]
_SEED, _SET_STATE = random.Random.seed.__code__, random.Random.setstate.__code__
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime")
# For each function of `time` that can read the clock: the most arguments with which it does. `gmtime(0)` does not.
_CLOCK_ARGUMENTS = {name + unit: 1 for name in _CLOCKS for unit in ("", "_ns")}
_CLOCK_ARGUMENTS |= {"localtime": 0, "gmtime": 0, "ctime": 0, "asctime": 0, "strftime": 1}
_TODAY = frozenset({"now", "utcnow", "today"})
_OF_THE_SYSTEM = frozenset({"urandom", "getrandom"})
_PASS_CHANCE_ON = ("random", "secrets", "uuid")  # modules that draw on their callers' behalf


class Unseeded(RerollError):
    """The search has no answer. Even `skip_errors` does not go past this."""

    @classmethod
    def of(cls, error: Unpredictable) -> "Unseeded":
        return cls(f"{error.place}{': ' if error.place else ''}no seed decides {error.what}. {error.hint}.")


class _Swap:
    """Puts something in the place of one of Python's own, for as long as any thread needs it there."""

    def __init__(self, assign: Callable[[object], None], real: object, stand_in: object) -> None:
        self._assign, self._real, self._stand_in = assign, real, stand_in
        self._users: list[None] = []  # adding to a list and taking from it need no lock

    def begin(self) -> None:
        self._users.append(None)
        self._assign(self._stand_in)

    def end(self) -> None:
        self._users.pop()
        if not self._users:
            self._assign(self._real)


class _WatchedModule(ModuleType):
    """The class of `random` and `time` while a filter runs, so that the profiler can wait until they are used."""

    def __getattribute__(self, name: str) -> object:
        if run := getattr(_current, "run", None):
            run.start_profiler()
        return super().__getattribute__(name)


_RANDOM, _TIME = (_Swap(partial(setattr, module, "__class__"), ModuleType, _WatchedModule) for module in (random, time))


class Watch:
    """Runs one filter under watch. It decides once, from what the filter mentions, which ways of watching it needs."""

    def __init__(self, references: References) -> None:
        names, uses, source_modules = references.names, references.uses, references.source_modules
        mentions_clock = not names.isdisjoint(_CLOCK_ARGUMENTS)
        shared = [each for each in references.held if is_unseeded_generator(getattr(each, "__self__", None))]
        # It may read a clock or the system's entropy, whatever generators it has seeded.
        self.reads_world = (
            ("time" in source_modules and mentions_clock)
            or (uses("datetime") and bool(names & _TODAY))
            or bool(names & (_OF_THE_SYSTEM | {"SystemRandom", "default_rng"}))
            or uses("secrets")
            or uses("uuid")
        )
        # It has a function of the module `random`, which it can call without touching the module.
        self.holds_shared = any(isinstance(getattr(each, "__self__", None), random.Random) for each in shared)
        # NumPy's class takes entropy even when it is given a seed, and then discards it.
        self.takes_entropy_in_vain = "RandomState" in names
        self._is_always_profiled = self.reads_world or not source_modules.isdisjoint({"random", "_random"})
        self._has_package = any(map(_is_installed_package, references.modules))
        self._numpy = _numpys_unless_seeded(references, shared)
        self._swaps = _hash_swaps(references)
        if uses("random"):
            self._swaps.append(_RANDOM)
        if uses("time") and mentions_clock:
            self._swaps.append(_TIME)
        self._runs = 0

    def run(self, test: Callable[..., T], *arguments: object) -> T:
        """Call the test. Unpredictable is raised only once it has returned, since the filter might catch the error."""
        self._runs += 1
        is_early = self._runs <= FIRST_RUNS
        is_profiled = self._is_always_profiled or (is_early and self._has_package)
        if not (is_profiled or self._swaps or self._numpy):
            return test(*arguments)
        before = self._numpy and _numpy_state(self._numpy)
        run = _current.run = _WatchedSeed(self, is_early)
        try:
            for swap in self._swaps:
                swap.begin()
                run.swaps.append(swap)
            if is_profiled:
                run.start_profiler()
            return test(*arguments)
        finally:
            _current.run = None
            run.stop_profiler()
            for swap in run.swaps:
                swap.end()
            if self._numpy and _numpy_state(self._numpy) != before:
                raise Unpredictable("NumPy's own random numbers")
            if run.found:
                raise run.found


def _hash_swaps(references: References) -> list[_Swap]:
    """A swap of `hash` for each table of built-ins that the filter has, if it calls `hash` outside any `__hash__`."""
    others = References(each for each in references.functions if each.__name__ != "__hash__")
    if "hash" not in others.names:
        return []
    functions: list[Any] = references.functions  # the stubs of the standard library lack `__builtins__`
    tables = {id(function.__builtins__): function.__builtins__ for function in functions}
    own = [table for table in tables.values() if table is not vars(builtins)]
    return [_PYTHONS_HASH, *(_Swap(partial(table.__setitem__, "hash"), _HASH, _checked_hash) for table in own)]


def _is_installed_package(name: str) -> bool:
    top = name.partition(".")[0]
    return top != "numpy" and not is_reserved(top) and top in sys.modules and not is_users(sys.modules[top])


def _numpys_unless_seeded(references: References, shared: list[object]) -> ModuleType | None:
    """NumPy's shared generator, if the filter may draw from it and never seeds it. A profiler cannot see its calls.

    `shared` are the methods of unseeded generators that the filter holds, as after `from numpy.random import seed`. Any
    mention of seeding turns this check off, since the state then changes in a way that the seed may well decide.
    """
    if not references.uses("numpy.random"):
        return None
    import numpy

    is_held = any(name.startswith("numpy.random") for name in references.modules)
    if not is_held and references.attributes_of(numpy).isdisjoint({"random", ""}):  # it has only `rng.random`
        return None
    held_names = {getattr(method, "__name__", "") for method in shared}
    for name in ("seed", "set_state"):
        may_be_its_own = "numpy.random" in references.modules and name in references.names
        if may_be_its_own or references.mentions("random", name) or name in held_names:
            return None
    return numpy.random


def _numpy_state(generator: ModuleType) -> tuple[object, ...]:
    """Enough of NumPy's shared state to show any draw: the first word, the index and the spare normal value."""
    _, words, *rest = generator.get_state()
    return words[0], *rest


class _WatchedSeed:
    """What is known while the filter runs on one seed. `found` is the first thing that no seed decides."""

    def __init__(self, watch: Watch, is_early: bool) -> None:
        self._watch, self._is_early = watch, is_early
        self._unseeded: list[object] = [_SHARED_RANDOM]  # the generators that this run has not given a seed
        self._is_profiling = False
        self.is_hashing = False  # the filter has called `hash` for its own ends, and that call has not returned
        self.swaps: list[_Swap] = []  # that it has begun
        self.found: Unpredictable | None = None

    def start_profiler(self) -> None:
        if sys.getprofile() is None:  # a programmer's own profiler goes first
            self._is_profiling = True
            sys.setprofile(self._on_event)

    def stop_profiler(self) -> None:
        if self._is_profiling:
            self._is_profiling = False
            sys.setprofile(None)

    def note(self, error: Unpredictable, frame: FrameType | None) -> None:
        """Keep the error unless there is an earlier one, and give it the user's line that led to this frame."""
        # Generated code, such as a dataclass's constructor, has no line to change.
        while frame and (frame.f_code.co_filename == "<string>" or not is_users_file(frame.f_code.co_filename)):
            frame = frame.f_back
        error.place = f"{frame.f_code.co_filename}, line {frame.f_lineno}" if frame else ""
        self.found = self.found or error

    def _on_event(self, frame: FrameType, event: str, function: Any) -> None:
        """The profiler. For a call of a built-in, Python gives it that function, and otherwise any value."""
        if event == "c_call":
            self._on_built_in(frame, function.__name__, function.__self__)
        elif event == "call" and (frame.f_code is _SEED or frame.f_code is _SET_STATE):
            # `a` is the seed's name in `Random.seed`, where None asks for entropy. `setstate` has no such argument.
            self._on_seeding(frame.f_locals["self"], frame.f_locals.get("a", True) is not None)

    def _on_seeding(self, generator: object, has_seed: bool) -> None:
        """Note that a `random.Random` has been seeded, and stop the slow watching if nothing is left to catch.

        Once all known generators have seeds, nothing is. If only the module's own generator lacks one, the profiler can
        stop too, since `_WatchedModule` starts it again if the filter touches `random`. That does not hold for a filter
        with `from random import randint`, which is what `holds_shared` says.
        """
        self._unseeded = [each for each in self._unseeded if each is not generator]
        if not has_seed:
            self._unseeded.append(generator)
        elif not (self._is_early or self._watch.reads_world):  # stop watching once nothing unseeded is within reach
            if not self._unseeded and _RANDOM in self.swaps:
                self.swaps.remove(_RANDOM)
                _RANDOM.end()
            if not self._unseeded or (self._unseeded == [_SHARED_RANDOM] and not self._watch.holds_shared):
                self.stop_profiler()

    def _on_built_in(self, frame: FrameType, name: str, owner: object) -> None:
        """Note an error if this call of a built-in, made from `frame`, is one that no seed decides.

        `owner` is the built-in's object or module. Every method of `random.Random` ends in `random` or `getrandbits`.
        """
        if name in ("random", "getrandbits"):
            if any(owner is each for each in self._unseeded) and _is_for_the_filter(frame):
                self.note(Unpredictable(), frame)
        elif name in _OF_THE_SYSTEM:
            is_in_vain = self._watch.takes_entropy_in_vain
            if getattr(owner, "__name__", "") == os.name and not is_in_vain and _is_for_the_filter(frame):
                self.note(Unpredictable("what the operating system gives"), frame)
        elif _reads_clock(frame, name, owner) and is_users_file(frame.f_code.co_filename):
            self.note(Unpredictable("the clock", "Write the time as a number, or work it out from the seed"), frame)


def _reads_clock(frame: FrameType, name: str, owner: object) -> bool:
    """Whether the call that `frame` is making reads the clock. `time.gmtime()` does, and `time.gmtime(0)` not."""
    if owner is time and name in _CLOCK_ARGUMENTS:
        # A profiler is not given a built-in's arguments. Their number is the operand of the frame's call instruction.
        argument_count = frame.f_code.co_code[frame.f_lasti + 1]
        return argument_count <= _CLOCK_ARGUMENTS[name]
    return name in _TODAY and isinstance(owner, type) and issubclass(owner, datetime.date)


def _is_for_the_filter(frame: FrameType) -> bool:
    """Whether the filter gets what this frame draws. Python draws for itself too, as when it names a temporary file."""
    while frame.f_back and frame.f_globals.get("__name__") in _PASS_CHANCE_ON:
        frame = frame.f_back
    if not (is_users_file(frame.f_code.co_filename) or is_installed(frame.f_code.co_filename)):
        return False
    caller: FrameType | None = frame
    while caller and caller.f_code is not Watch.run.__code__:
        if caller.f_code.co_filename.startswith("<frozen importlib"):  # a library is being imported
            return False
        caller = caller.f_back
    return True


_current = threading.local()  # its attribute `run` is this thread's `_WatchedSeed`, while there is one


def _checked_hash(value: object) -> int:
    """Stands for `hash` while a filter runs, and notes an error if the filter itself asks for a salted hash.

    Take a class whose `__hash__` returns `hash(self.name)`. Using its objects as a dict's keys is harmless, since only
    the dict sees the number. But the user's own `hash(item) % 6` is refused: it sets `is_hashing`, under which the
    inner call counts too.
    """
    run, caller = getattr(_current, "run", None), sys._getframe(1)
    is_serving = caller.f_code.co_name == "__hash__"
    if run is None:
        return _HASH(value)
    if not run.is_hashing and (is_serving or not is_users_file(caller.f_code.co_filename)):
        return _HASH(value)
    if _is_salted(value):
        run.note(salted_hash(), caller)
    was_hashing, run.is_hashing = run.is_hashing, True
    try:
        return _HASH(value)
    finally:
        run.is_hashing = was_hashing


_PYTHONS_HASH = _Swap(partial(setattr, builtins, "hash"), _HASH, _checked_hash)


def _is_salted(value: object) -> bool:
    """Whether its hash changes from run to run. If the program computes that, its own calls of `hash` will show."""
    cls = type(value)
    if cls.__hash__ is None or is_written(cls.__hash__) or is_generated(cls, "__hash__"):
        return False
    if isinstance(value, tuple | frozenset):
        return any(map(_is_salted, value))
    return not (isinstance(value, Number) or (value is None and sys.version_info >= (3, 12)))
