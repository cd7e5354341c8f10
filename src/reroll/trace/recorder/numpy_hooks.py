"""Hooks for NumPy's generators. Their classes cannot be changed, so traced subclasses take their places."""

from __future__ import annotations

import sys
from abc import ABCMeta
from functools import wraps
from types import FrameType, ModuleType
from typing import Any

from . import hooks
from .describing import describe, digest

_SEEDINGS = {"seed": "seed", "set_state": "set_state", "__setstate__": "set_state"}
_NOT_DRAWS = ("get_state", "spawn", "bit_generator")
_MAX_TYPED_SEED_BITS = 96  # NumPy takes 128 bits from the system, of which the top 32 are almost never all zero.

hooks.INNER.add(id(globals()))


def adapt(method: hooks.Function) -> hooks.Function:
    """`reroll check` replaces this, to free the global generator at some sites alone."""
    return method


def _is_entropy(bit_generator: object) -> bool:
    """Whether the seed is so long that it must be the operating system's. A mistake only changes a cause's wording."""
    entropy = getattr(getattr(bit_generator, "_seed_seq", None), "entropy", None)
    return isinstance(entropy, int) and entropy.bit_length() > _MAX_TYPED_SEED_BITS


def _subclass(real: Any, bit_generator_class: type) -> Any:
    """Return a subclass of `Generator` or `RandomState` that records its seedings and draws."""

    class Lenient(ABCMeta):
        """Makes `isinstance` and `issubclass` take NumPy's own class for the traced one, which now has its name."""

        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real) if cls is traced else super().__instancecheck__(instance)

        def __subclasscheck__(cls, subclass: type) -> bool:
            return issubclass(subclass, real) if cls is traced else super().__subclasscheck__(subclass)

    def __init__(self: object, *given: object, **keywords: object) -> None:
        real.__init__(self, *given, **keywords)
        frame, source = hooks.caller(), next(iter((*given, *keywords.values())), None)
        while frame.f_back and (id(frame.f_globals) in hooks.INNER or _is_copying(frame)):
            frame = frame.f_back
        if not hooks.session:
            return
        if not isinstance(source, bit_generator_class):
            hooks.session.seed(self, frame, f"{real.__name__}({describe(source)})", is_entropy=source is None)
        elif _is_entropy(source):
            hooks.session.seed(self, frame, f"{real.__name__}()", is_entropy=True)
        else:
            entropy = describe(getattr(getattr(source, "_seed_seq", None), "entropy", None))
            state = digest(describe(source.state))  # type: ignore[attr-defined]
            hooks.session.seed(self, frame, f"{real.__name__}({entropy}, state=#{state})", is_entropy=False)

    members = {"__init__": __init__, "__module__": "numpy.random", "__doc__": real.__doc__}
    for name, member in vars(real).items():
        if name in _SEEDINGS:
            members[name] = hooks.seeding(member, _SEEDINGS[name])
        elif name[0] != "_" and name not in _NOT_DRAWS and callable(member):
            members[name] = hooks.drawing(adapt(member), name)
    traced = Lenient(real.__name__, (real,), members)
    return traced


def _is_copying(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") in ("copy", "numpy.random._pickle")


def _share_the_global_generator(module: ModuleType, real: Any, traced: Any) -> None:
    """Trace NumPy's global functions. They are the methods of one RandomState, whose state a traced one takes over."""
    assert hooks.session
    old, new = module.mtrand._rand, traced.__new__(traced)
    real.__init__(new, old._bit_generator)
    real.set_state(new, old.get_state(legacy=False))
    hooks.on_uninstall.append(lambda: old.set_state(new.get_state(legacy=False)))
    hooks.session.add_stream(new, sys._getframe(), "numpy.random")
    hooks.patch(module.mtrand, "_rand", new)
    for owner in (module, module.mtrand):
        for name in module.mtrand.__all__:
            if getattr(getattr(owner, name), "__self__", None) is old:
                hooks.patch(owner, name, getattr(new, name))


def hook(module: ModuleType) -> None:
    real_generator, real_state, real_default = module.Generator, module.RandomState, module.default_rng
    for name in ("Generator", "RandomState"):
        traced = _subclass(getattr(module, name), module.BitGenerator)
        for owner in (module, module._pickle):  # so that copies are traced, and pickles stay plain
            hooks.patch(owner, name, traced)
    _share_the_global_generator(module, real_state, module.RandomState)

    @wraps(real_default)
    def default_rng(seed: object = None) -> object:
        made = real_default(seed)
        return module.Generator(made.bit_generator) if type(made) is real_generator and made is not seed else made

    default_rng.__module__ = "numpy.random"
    hooks.patch(module, "default_rng", default_rng)
