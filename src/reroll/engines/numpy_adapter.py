"""A generator as a NumPy bit generator. NumPy's C code calls back into Python for each value."""

import ctypes
import random
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import numpy as np

from reroll.engines.adapters import bits_of, reals_of
from reroll.engines.base import Engine
from reroll.engines.catalogue.numpy import NumPy
from reroll.errors import RerollError

_Next64, _Next32, _NextReal = (
    ctypes.CFUNCTYPE(result, ctypes.c_void_p) for result in (ctypes.c_uint64, ctypes.c_uint32, ctypes.c_double)
)
# Python's C function that gives the pointer inside a capsule.
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Callbacks(ctypes.Structure):
    """NumPy's `bitgen_t`."""

    _fields_ = (
        ("state", ctypes.c_void_p),
        ("next_uint64", _Next64),
        ("next_uint32", _Next32),
        ("next_double", _NextReal),
        ("next_raw", _Next64),
    )


class _Lock:
    """NumPy holds this during each call. An exception cannot pass through C, so it is raised on the way out."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._error: BaseException | None = None

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        waiting, self._error = self._error, None
        self._lock.release()
        if waiting:
            raise waiting

    def guarded(self, source: Callable[[], float], filler: Callable[[], float]) -> Callable[[object], float]:
        """Return a callback that draws from `source`, and keeps any exception for `__exit__`.

        After an exception it gives `filler`'s values, which nobody sees, so that NumPy's rejection loops can end.
        """

        def callback(state: object) -> float:
            try:
                return filler() if self._error else source()
            except BaseException as error:
                self._error = error
                return filler()

        return callback


class AsBitGenerator(np.random.BitGenerator):
    """Overwrites the function pointers of NumPy's base class with callbacks that draw from an engine."""

    def __init__(self, rng: Engine) -> None:
        super().__init__(0)
        bits, filler, lock = bits_of(rng), random.Random(0), _Lock()
        self._rng, self._lock = rng, lock
        # The engine `numpy` splits a draw into two halves as NumPy does, and so gives NumPy's own stream.
        next_32 = rng._draw32 if isinstance(rng, NumPy) else partial(bits, 32)
        self._callbacks = table = _Callbacks.from_address(_pointer_in(self.capsule, b"BitGenerator"))
        table.next_uint64 = _Next64(lock.guarded(partial(bits, 64), partial(filler.getrandbits, 64)))
        table.next_uint32 = _Next32(lock.guarded(next_32, partial(filler.getrandbits, 32)))
        table.next_double = _NextReal(lock.guarded(reals_of(rng), filler.random))
        table.next_raw = _Next64(lock.guarded(rng.draw, int))

    @property
    def lock(self) -> _Lock:  # type: ignore[override]
        return self._lock

    @property
    def state(self) -> Any:
        return {"bit_generator": type(self).__name__, "state": self._rng.save()}

    @state.setter
    def state(self, value: Any) -> None:
        self._rng.restore(value["state"])

    def spawn(self, n_children: int) -> NoReturn:
        raise RerollError("A game's generator has no independent children. Make others with other seeds.")

    def __reduce__(self) -> Any:
        return AsBitGenerator, (self._rng.copy(),)


def generator_on(rng: Engine) -> np.random.Generator:
    return np.random.Generator(AsBitGenerator(rng))
