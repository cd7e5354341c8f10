"""Putting the recorder between a program and its generators, and taking it out again."""

from __future__ import annotations

import copy
import os
import random
import sys
from collections.abc import Callable
from functools import wraps
from importlib.machinery import PathFinder
from itertools import count
from types import MethodDescriptorType, MethodType
from typing import Any

from .describing import arguments, describe
from .session import Session

Function = Callable[..., Any]

session: Session | None = None
INNER = {id(vars(random)), id(globals())}  # the globals of code whose draws are part of another

_MISSING = object()
_patches: list[tuple[Any, str, Any]] = []
_getframe = sys._getframe
on_uninstall: list[Function] = []
_unseeded_states: set[int] = set()  # hashes of what getstate gave for streams without a seed


def patch(owner: Any, name: str, value: Any) -> None:
    _patches.append((owner, name, vars(owner).get(name, _MISSING)))
    setattr(owner, name, value)


def caller() -> Any:
    """The frame that called the function that asks, or that function's own if C code called it."""
    frame = _getframe(1)
    return frame.f_back or frame


def drawing(original: Function, name: str) -> Function:
    """A method that records each call which is not part of another. This is the hot path."""
    is_shuffle = name == "shuffle"
    known: dict[type, dict[Any, str]] = {int: {}, float: {}}  # a call's text by its numbers, since a real's is slow

    def first_text(given: tuple[Any, ...], keywords: dict[str, Any]) -> str:
        call = f"{name}({arguments(given, keywords)})"
        if not keywords and 0 < len(given) < 3 and type(given[0]) is type(given[-1]) in known:
            if len(texts := known[type(given[0])]) > 4096:
                texts.clear()
            texts[given] = call
        return call

    @wraps(original)
    def method(self: Any, /, *given: Any, **keywords: Any) -> Any:
        try:
            frame = _getframe(1)
        except ValueError:
            frame = _getframe()
        if id(frame.f_globals) in INNER or (recording := session) is None:
            return original(self, *given, **keywords) if keywords else original(self, *given)
        count = -1 if keywords else len(given)
        if count == 1:  # spelled out, since a call with a star takes twice as long
            (a,) = given
            call = (
                (known[int].get(given) or first_text(given, keywords)) if type(a) is int else f"{name}({describe(a)})"
            )
            result = original(self, a)
        elif count == 2:
            a, b = given
            call = (type(a) is type(b) in known and known[type(a)].get(given)) or first_text(given, keywords)
            result = original(self, a, b)
        else:
            call = first_text(given, keywords)
            result = original(self, *given, **keywords)
        recording.draw(self, frame, call, given[0] if is_shuffle and given else result)
        return result

    return method


def _primitives(real: Any) -> dict[str, Function]:
    """Hooks for the two methods that all others of Random go through.

    They take no `*given`, which halves their cost.
    """
    real_random, real_getrandbits = real.random, real.getrandbits

    @wraps(real_random)
    def random(self: Any) -> Any:
        result = real_random(self)
        try:
            if id((frame := _getframe(1)).f_globals) not in INNER and session:
                session.draw(self, frame, "random()", result)
        except ValueError:  # C code called it, in a thread of its own
            pass
        return result

    @wraps(real_getrandbits)
    def getrandbits(self: Any, k: Any, /) -> Any:
        result = real_getrandbits(self, k)
        try:
            if id((frame := _getframe(1)).f_globals) not in INNER and session:
                session.draw(self, frame, f"getrandbits({describe(k)})", result)
        except ValueError:
            pass
        return result

    return {"random": random, "getrandbits": getrandbits}


def seeding(original: Function, name: str) -> Function:
    @wraps(original)
    def method(self: Any, /, *given: Any, **keywords: Any) -> Any:
        frame, result = caller(), original(self, *given, **keywords)
        while frame.f_back and frame.f_globals.get("__name__") == "copy":
            frame = frame.f_back
        is_empty = name == "set_state" and bool(given) and given[0] is None  # as in unpickling
        if session and id(frame.f_globals) not in INNER and not is_empty:
            is_entropy = next(iter((*given, *keywords.values())), None) is None or isinstance(self, random.SystemRandom)
            if name == "setstate" and _hash_of(given) in _unseeded_states:
                session.seed(self, frame, "setstate(an unseeded state)", True)
            else:
                session.seed(self, frame, f"{name}({arguments(given, keywords)})", is_entropy)
        return result

    return method


def _hash_of(state: Any) -> int:
    try:
        return hash(state)
    except TypeError:
        return 0


def _getting_state(original: Function) -> Function:
    @wraps(original)
    def getstate(self: Any) -> Any:
        state = original(self)
        if session and not getattr(session.streams.get(id(self)), "is_seeded", False):
            _unseeded_states.add(_hash_of((state,)))
        return state

    return getstate


def _keep_deep_copies() -> None:
    """A deep copy shares a method written in C, and copies the owner of one in Python. Ours must act as the first."""
    real = vars(copy)["_deepcopy_dispatch"]

    def copy_method(method: Any, memo: Any) -> Any:
        is_in_c = isinstance(getattr(method.__func__, "__wrapped__", None), MethodDescriptorType)
        return method if is_in_c else usual(method, memo)

    usual = real[MethodType]
    real[MethodType] = copy_method
    on_uninstall.append(lambda: real.update({MethodType: usual}))


def _hook_pools(module: Any) -> None:
    """Name a pool's draws after their task's number, since which worker takes a task is chance."""
    real, numbers = module.ThreadPoolExecutor.submit, count(1)

    def as_task(name: str, function: Function, /, *given: Any, **keywords: Any) -> Any:
        if session:
            session.here.thread = name
        return function(*given, **keywords)

    @wraps(real)
    def submit(self: Any, function: Function, /, *given: Any, **keywords: Any) -> Any:
        return real(self, as_task, f"task {next(numbers)}", function, *given, **keywords)

    patch(module.ThreadPoolExecutor, "submit", submit)


def _hook_random(recording: Session) -> None:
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


def _hook_numpy(module: Any) -> None:
    from .numpy_hooks import hook

    hook(module)


def _hook_engines(module: Any) -> None:
    from .engine_hooks import hook

    hook(module)


_ON_IMPORT: dict[str, Function] = {
    "numpy.random": _hook_numpy,
    "reroll.engines.base": _hook_engines,
    "concurrent.futures.thread": _hook_pools,
    "tempfile": lambda module: INNER.add(id(vars(module))),  # its names for files are meant to differ
}


def first_on_import(name: str, hook: Function) -> None:
    """Add a hook for a module, before any that it has."""
    later = _ON_IMPORT.get(name, lambda module: None)
    _ON_IMPORT[name] = lambda module: (hook(module), later(module))


class _Finder:
    """Hooks a module as soon as the program has imported it."""

    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name, path) if name in _ON_IMPORT else None
        if spec:
            run = spec.loader.exec_module

            def run_and_hook(module: Any) -> None:
                run(module)
                if session:
                    _ON_IMPORT[name](module)

            spec.loader.exec_module = run_and_hook
        return spec


def install(recording: Session) -> None:
    global session
    session = recording
    _hook_random(recording)
    _keep_deep_copies()
    for name, hook in _ON_IMPORT.items():
        if name in sys.modules:
            hook(sys.modules[name])
    sys.meta_path.insert(0, _Finder)
    # Modules that have already said `from random import choice`.
    replaced = {id(old): getattr(owner, name) for owner, name, old in _patches if type(owner) is type(sys)}
    for module in [each for each in sys.modules.values() if type(each) is type(sys)]:
        if not module.__name__.startswith(("numpy.", __package__)):
            for name, value in list(vars(module).items()):
                if id(value) in replaced:
                    patch(module, name, replaced[id(value)])


def uninstall() -> Session | None:
    global session
    ended, session = session, None
    if _Finder in sys.meta_path:
        sys.meta_path.remove(_Finder)
    while on_uninstall:
        on_uninstall.pop()()
    while _patches:
        owner, name, old = _patches.pop()
        delattr(owner, name) if old is _MISSING else setattr(owner, name, old)
    return ended


def _after_fork() -> None:
    if session:
        session.after_fork()
        session.add_stream(random._inst, _getframe(), "random")  # Python reseeds it


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
