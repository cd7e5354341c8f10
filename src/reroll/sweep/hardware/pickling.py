"""Sending a filter to another process, with the source that the compiler needs there."""

import functools
import io
import linecache
import marshal
import pickle
import sys
import threading
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType

import cloudpickle

from reroll.errors import RerollError
from reroll.files import is_users, modules_imported_by
from reroll.sweep.filters import Filter
from reroll.sweep.fingerprint import CachedFunction, is_theirs
from reroll.sweep.spaces.base import Space


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Users' modules go by value, since the other machine does not have them."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: dict[str, list[str]] = {}  # the lines of each file that pickled code comes from
        self.registered: list[ModuleType] = []  # with cloudpickle, whose list is global, so `pack` takes them off again
        self.imported: dict[str, ModuleType] = {}  # the user's modules that functions import as they run

    def reducer_override(self, value: object) -> object:
        if isinstance(value, CodeType):
            self.sources[value.co_filename] = linecache.getlines(value.co_filename)
            return marshal.loads, (marshal.dumps(value),)  # cloudpickle would drop the file's name
        if isinstance(value, CachedFunction) and is_theirs(value):
            options = value.cache_parameters()
            return _cached, (value.__wrapped__, options["maxsize"], options["typed"])
        if isinstance(value, FunctionType) and is_theirs(value):
            for name, imported in modules_imported_by(value).items():
                if self.imported.setdefault(name, imported) is not imported:
                    raise pickle.PicklingError(f"two of its functions import different modules named {name}")
        if isinstance(value, FunctionType | type | ModuleType):
            module = sys.modules.get(value.__name__ if isinstance(value, ModuleType) else value.__module__)
            if module and is_users(module) and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                self.registered.append(module)
        return super().reducer_override(value)


def _cached(function: Callable[..., object], maxsize: int | None, typed: bool) -> Callable[..., object]:
    return functools.lru_cache(maxsize, typed)(function)


def pack(job: tuple[Space, Filter]) -> bytes:
    file = io.BytesIO()
    pickler = _Pickler(file)
    try:
        pickler.dump(job)
        pickler.dump(dict(pickler.imported))
    except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
        raise RerollError(
            f"The filter cannot be sent to the workers ({error}). Keep only data and functions at its top."
        ) from None
    finally:
        for module in pickler.registered:
            cloudpickle.unregister_pickle_by_value(module)
    return pickle.dumps((pickler.sources, file.getvalue()))


# Two jobs may have different files of one name. Hold this from unpacking a job until it has been compiled.
SOURCES = threading.Lock()


def unpack(packed: bytes) -> tuple[Space, Filter]:
    """Undo `pack`. It also puts the user's source in `linecache`, and the modules that they import in `sys.modules`."""
    sources, pickles = pickle.loads(packed)
    for name, lines in sources.items():
        linecache.cache[name] = (0, None, lines, name)  # without a time, linecache never looks for the file
    unpickler = pickle.Unpickler(io.BytesIO(pickles))
    space, keep = unpickler.load()
    sys.modules.update(unpickler.load())
    return space, keep
