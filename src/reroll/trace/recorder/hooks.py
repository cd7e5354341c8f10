"""Puts the recorder between a program and its generators, and takes it out again.

`install` replaces the methods of `random.Random` with wrappers that report to the current `session`. Other libraries
are hooked when the program imports them. Only the outermost call is recorded: `randint` calls `getrandbits`, but from a
module whose globals are listed in `INNER`.

The wrappers run at every draw, so they spell things out where a helper would cost a call. A wrapper must make exactly
the original's draws, and must still work while `session` is None, since the program may keep one after `uninstall`.
Set hooks with `patch`, or add their undoing to `on_uninstall`.
"""

from __future__ import annotations

import copy
import os
import random
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from importlib.machinery import ModuleSpec, PathFinder
from itertools import count
from random import Random
from types import FrameType, MethodDescriptorType, MethodType, ModuleType

from .describing import arguments, describe
from .session import Session

Function = Callable[..., object]
ModuleHook = Callable[[ModuleType], object]

MAX_CACHED_CALLS = 4096  # texts for each method, so that ever-changing arguments do not fill the memory

session: Session | None = None
INNER = {id(vars(random)), id(globals())}  # the ids of the globals of modules whose draws are part of another draw
on_uninstall: list[Callable[[], object]] = []

_MISSING = object()
_patches: list[tuple[object, str, object]] = []  # each owner, attribute and former value
_getframe = sys._getframe
_unseeded_states: set[int] = set()  # hashes of what getstate gave for streams without a seed


def patch(owner: object, name: str, value: object) -> None:
    """Set an attribute until `uninstall` restores it."""
    _patches.append((owner, name, vars(owner).get(name, _MISSING)))
    setattr(owner, name, value)


def caller() -> FrameType:
    """The frame that called the function that asks, or that function's own if C code called it."""
    frame = _getframe(1)
    return frame.f_back or frame


def drawing(original: Function, name: str) -> Function:
    """Wrap a generator's method so that it records each call which is not part of another. This is the hot path."""
    is_shuffle = name == "shuffle"
    # The text of each call with one or two numbers, since `repr` is slow. 1 equals 1.0, so each type has its own table.
    known: dict[type, dict[tuple[object, ...], str]] = {int: {}, float: {}}

    def format_and_cache(given: tuple[object, ...], keywords: dict[str, object]) -> str:
        call = f"{name}({arguments(given, keywords)})"
        are_of_one_type = not keywords and len(given) in (1, 2) and type(given[0]) is type(given[-1])
        if are_of_one_type and type(given[0]) in known:
            texts = known[type(given[0])]
            if len(texts) > MAX_CACHED_CALLS:
                texts.clear()
            texts[given] = call
        return call

    @wraps(original)
    def method(self: object, /, *given: object, **keywords: object) -> object:
        try:
            frame = _getframe(1)
        except ValueError:  # C code called it, in a thread of its own
            frame = _getframe()
        if id(frame.f_globals) in INNER or (recording := session) is None:
            return original(self, *given, **keywords) if keywords else original(self, *given)
        # The arguments are described before the call, since a shuffle changes them.
        count = -1 if keywords else len(given)
        if count == 1:  # spelled out, since a call with a star takes twice as long
            (a,) = given
            if type(a) is int:
                call = known[int].get(given) or format_and_cache(given, keywords)
            else:
                call = f"{name}({describe(a)})"
            result = original(self, a)
        elif count == 2:
            a, b = given
            call = (type(a) is type(b) in known and known[type(a)].get(given)) or format_and_cache(given, keywords)
            result = original(self, a, b)
        else:
            call = format_and_cache(given, keywords)
            result = original(self, *given, **keywords)
        recording.draw(self, frame, call, given[0] if is_shuffle and given else result)
        return result

    return method


def _primitives(real: type[Random]) -> dict[str, Function]:
    """Hooks for the two methods that all others of Random go through.

    They take no `*given`, which halves their cost.
    """
    real_random, real_getrandbits = real.random, real.getrandbits

    @wraps(real_random)
    def random(self: Random) -> float:
        result = real_random(self)
        try:
            if id((frame := _getframe(1)).f_globals) not in INNER and session:
                session.draw(self, frame, "random()", result)
        except ValueError:  # C code called it, in a thread of its own
            pass
        return result

    @wraps(real_getrandbits)
    def getrandbits(self: Random, k: int, /) -> int:
        result = real_getrandbits(self, k)
        try:
            if id((frame := _getframe(1)).f_globals) not in INNER and session:
                session.draw(self, frame, f"getrandbits({describe(k)})", result)
        except ValueError:
            pass
        return result

    return {"random": random, "getrandbits": getrandbits}


def seeding(original: Function, name: str) -> Function:
    """Wrap a method that seeds a generator or sets its state, so that it records the seeding."""

    @wraps(original)
    def method(self: object, /, *given: object, **keywords: object) -> object:
        frame, result = caller(), original(self, *given, **keywords)
        while frame.f_back and frame.f_globals.get("__name__") == "copy":
            frame = frame.f_back
        is_empty = name == "set_state" and bool(given) and given[0] is None  # as in unpickling
        if session and id(frame.f_globals) not in INNER and not is_empty:
            seed = next(iter((*given, *keywords.values())), None)
            is_entropy = seed is None or isinstance(self, random.SystemRandom)
            if name == "setstate" and _hash_of(given) in _unseeded_states:
                session.seed(self, frame, "setstate(an unseeded state)", is_entropy=True)
            else:
                session.seed(self, frame, f"{name}({arguments(given, keywords)})", is_entropy)
        return result

    return method


def _hash_of(state: object) -> int:
    try:
        return hash(state)
    except TypeError:
        return 0


def _getting_state(original: Function) -> Function:
    """Wrap `getstate` to note the states of unseeded generators, since restoring such a state is no seeding."""

    @wraps(original)
    def getstate(self: object) -> object:
        state = original(self)
        if session and not getattr(session.streams.get(id(self)), "is_seeded", False):
            _unseeded_states.add(_hash_of((state,)))  # as the tuple of arguments that `setstate` would get
        return state

    return getstate


def _keep_deep_copies() -> None:
    """Keep `deepcopy` from copying a generator along with a hooked method, such as a stored `rng.random`.

    A deep copy shares a method that is written in C, but copies the owner of one in Python, which our wrappers are.
    """
    real = vars(copy)["_deepcopy_dispatch"]

    def copy_method(method: MethodType, memo: object) -> object:
        is_in_c = isinstance(getattr(method.__func__, "__wrapped__", None), MethodDescriptorType)
        return method if is_in_c else usual(method, memo)

    usual = real[MethodType]
    real[MethodType] = copy_method
    on_uninstall.append(lambda: real.update({MethodType: usual}))


def _hook_thread_pools(module: ModuleType) -> None:
    """Name a pool's draws after their task's number, since which worker takes a task is chance."""
    real, numbers = module.ThreadPoolExecutor.submit, count(1)

    def as_task(name: str, function: Function, /, *given: object, **keywords: object) -> object:
        if session:
            session.here.thread = name
        return function(*given, **keywords)

    @wraps(real)
    def submit(self: object, function: Function, /, *given: object, **keywords: object) -> object:
        return real(self, as_task, f"task {next(numbers)}", function, *given, **keywords)

    patch(module.ThreadPoolExecutor, "submit", submit)


def _hook_random(recording: Session) -> None:
    """Hook the methods of `Random`, and the module's functions, which are bound methods of its global generator."""
    cls, shared = random.Random, random._inst
    recording.add_stream(shared, _getframe(), "random")
    seedings = {"__init__": "Random", "seed": "seed", "setstate": "setstate", "__setstate__": "setstate"}
    primitives = _primitives(cls)
    patch(random.SystemRandom, "random", drawing(random.SystemRandom.random, "random"))
    for name in dir(cls):
        if name in seedings:
            patch(cls, name, seeding(getattr(cls, name), seedings[name]))
        elif name == "getstate":
            patch(cls, name, _getting_state(cls.getstate))
        elif name[0] != "_" and callable(getattr(cls, name)):
            patch(cls, name, primitives.get(name) or drawing(getattr(cls, name), name))
        if getattr(vars(random).get(name), "__self__", None) is shared:
            patch(random, name, MethodType(getattr(cls, name), shared))


def _hook_numpy(module: ModuleType) -> None:
    from .numpy_hooks import hook

    hook(module)


def _hook_engines(module: ModuleType) -> None:
    from .engine_hooks import hook

    hook(module)


_ON_IMPORT: dict[str, ModuleHook] = {
    "numpy.random": _hook_numpy,
    "reroll.engines.base": _hook_engines,
    "concurrent.futures.thread": _hook_thread_pools,
    "tempfile": lambda module: INNER.add(id(vars(module))),  # its names for files are meant to differ
}


def first_on_import(name: str, hook: ModuleHook) -> None:
    """Run `hook` when the module is imported, before any hook that the module already has.

    Call this before `install`, which is what hooks the modules that have been imported already.
    """
    later = _ON_IMPORT.get(name, lambda module: None)
    _ON_IMPORT[name] = lambda module: (hook(module), later(module))


class _ImportHook:
    """Hooks a module as soon as the program has imported it."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _ON_IMPORT else None
        if spec and spec.loader:
            run = spec.loader.exec_module

            def run_and_hook(module: ModuleType) -> None:
                run(module)
                if session:
                    _ON_IMPORT[name](module)

            vars(spec.loader)["exec_module"] = run_and_hook
        return spec


def install(recording: Session) -> None:
    """Hook every generator, and record to this session. No other session may be installed."""
    global session
    session = recording
    _hook_random(recording)
    _keep_deep_copies()
    for name, hook in _ON_IMPORT.items():
        if name in sys.modules:
            hook(sys.modules[name])
    sys.meta_path.insert(0, _ImportHook)
    _hook_imported_names()  # It comes last, since it follows the patches made so far.


def _hook_imported_names() -> None:
    """Patch the modules that have already said `from random import choice`, and so hold the unhooked function."""
    replaced = {id(old): getattr(owner, name) for owner, name, old in _patches if type(owner) is ModuleType}
    for module in [each for each in sys.modules.values() if type(each) is ModuleType]:
        if not module.__name__.startswith(("numpy.", __package__)):
            for name, value in list(vars(module).items()):
                if id(value) in replaced:
                    patch(module, name, replaced[id(value)])


def uninstall() -> Session | None:
    """Undo every hook, and return the session that has ended, if there was one."""
    global session
    ended, session = session, None
    if _ImportHook in sys.meta_path:
        sys.meta_path.remove(_ImportHook)
    while on_uninstall:
        on_uninstall.pop()()
    while _patches:
        owner, name, old = _patches.pop()
        if old is _MISSING:
            delattr(owner, name)
        else:
            setattr(owner, name, old)
    return ended


def _after_fork() -> None:
    if session:
        session.after_fork()
        session.add_stream(random._inst, _getframe(), "random")  # Python reseeds it


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
