"""Under `reroll check`, replaces the operating system's entropy with bytes that follow from the run's variants.

That covers `os.urandom`, UUIDs, generators that are made without a seed, and the global generators of `random` and
NumPy. Two runs with the same variants then get the same values.

`variants` defines a source, a variant and a site. To find the line to blame, a check frees a source at only some sites.
For `os.urandom` that is easy, since each site has its own sequence of bytes. A global generator is shared by all sites,
so it begins as in the pinned run, and each draw at a freed site is made twice: on it, so that it stays in step, and on
a second generator, whose result the program gets.

To pin another library, write a `pin_NAME(module)` that gets its bytes from `_supply.take`, and list it in `pinning`. A
new name of a source must also be among the sources of `runtimes.python`.
"""

from __future__ import annotations

import _random
import os
import random
import sys
from collections import Counter
from collections.abc import Callable
from copy import copy
from functools import wraps
from hashlib import sha256, shake_256
from itertools import count
from types import FrameType, ModuleType
from typing import Any

from . import hooks, variants

_PLUMBING = ("multiprocessing", "tempfile", __name__.rpartition(".")[0])  # their keys and names are not the game's
_GLOBAL_SOURCES = {"random": "random", "numpy.random": "numpy"}  # by a global generator's stream: its source of chance
_real_urandom = os.urandom
SKIPPED_DRAWS = 97  # enough that a sum of rolls changes too

hooks.INNER.add(id(globals()))


class _Supply:
    """The source of this process's stand-in bytes, which are hashes of who asks and of how often they have asked."""

    def __init__(self) -> None:
        self.process = ""  # tells this process from the others of its run
        self.forks = 0
        self.taken: Counter[str] = Counter()  # by site, so that one site's takings do not shift another's
        self.drawn: set[tuple[str, str]] = set()  # the streams and stacks of unseeded draws

    def bytes_for(self, key: str, size: int) -> bytes:
        self.taken[key] += 1
        return shake_256(f"{self.process} {key} {self.taken[key]}".encode(errors="replace")).digest(size)

    def take(self, source: str, size: int, salt: str = "") -> bytes:
        """Return bytes for the program's current line, and report that the line used this source of chance."""
        site = variants.site_of(variants.program_frame())
        number = variants.use(source, site)
        if hooks.session:
            hooks.session.in_place_of_secrets = f"secret {number}"
        worker = getattr(sys.modules.get("multiprocessing.process"), "_current_process", None)
        return self.bytes_for(f"{salt} {getattr(worker, '_identity', ())} {source} {site} {number}", size)

    def global_seed(self, source: str) -> int:
        """Return the first seed of a global generator.

        One that is freed only at some sites begins as in the pinned run.
        """
        number = 0 if variants.ONLY else variants.number_of(source)
        return _spread(int.from_bytes(self.bytes_for(f"{source} {number}", 3), "big"), number)


_supply = _Supply()


def _spread(seed: int, number: int) -> int:
    """The first seed from `seed` on whose first draw lies in the quarter of the range that this variant owns.

    So a few runs are sure to see a game's first coin fall both ways.
    """
    while int(_random.Random(seed).random() * 4) != number % 4:
        seed += 1
    return seed


def note_unseeded_draw(stream: str, stack: str, frame: FrameType) -> None:
    """Report a draw from an unseeded global generator as a use of its source.

    No line of the program makes such a generator, so its draws are the only sites that it has.
    """
    key = stream, stack
    if stream in _GLOBAL_SOURCES and key not in _supply.drawn:
        _supply.drawn.add(key)
        variants.use(_GLOBAL_SOURCES[stream], variants.site_of(frame))


def _is_freed(generator: object, frame: FrameType) -> bool:
    """Whether the generator is unseeded, and this run frees it at the frame's site."""
    stream = hooks.session.streams.get(id(generator)) if hooks.session else None
    return stream is not None and not stream.is_seeded and f"|{variants.site_of(frame)}|" in str(variants.ONLY)


def _free_random_at_some_sites() -> None:
    """A freed site gets another generator's results. The module's own still moves, so other sites get what they did."""
    other = random.Random(variants.number_of("random"))

    def replace(name: str) -> None:
        real = getattr(random.Random, name)

        @wraps(real)
        def method(self: random.Random, *given: object) -> object:
            result, caller = real(self, *given), sys._getframe(1)
            if self is not random._inst:
                return result
            # `_randbelow` is itself replaced, so the draws that it makes must not be replaced again.
            is_inner = any(each and each.f_code.co_name.startswith("_randbelow") for each in (caller, caller.f_back))
            return real(other, *given) if not is_inner and _is_freed(self, caller) else result

        setattr(random.Random, name, method)

    for name in ("random", "getrandbits", "_randbelow"):  # all other draws go through these
        replace(name)


def skip_draws(generator: Any) -> None:
    """Make a generator that has just been seeded go on as if it had another seed."""
    if isinstance(generator, random.Random) or type(generator).__module__ == "numpy.random":
        for _ in range(SKIPPED_DRAWS):
            generator.random()


def _name_of_child() -> str:
    """Name this child alike in every run: by its arguments, and by how many such children began before it."""
    command = ascii(getattr(sys, "orig_argv", sys.argv))
    if "multiprocessing" in command:  # its numbers are those of pipes and processes
        command = "".join(filter(str.isalpha, command.partition("(")[0]))
    name = sha256(command.encode()).hexdigest()[:16]
    # Making a folder is atomic, so no two children get the same number.
    for number in count():
        try:
            os.mkdir(f"{variants.USES}.{name}.{number}")
        except FileExistsError:
            continue
        except OSError:
            pass
        break
    return f"{name}.{number}"


def pin(salt: str, is_main: bool) -> None:
    """Replace `os.urandom` and the seeding of `random` by the system.

    The salt is new for each check, so that nobody can foretell a key that the program makes. Call this before
    `hooks.install`, so that the recording hooks wrap these replacements.
    """
    real_seed: Callable[..., None] = random.Random.seed

    @wraps(real_seed)
    def seed(self: random.Random, a: object = None, *given: object, **keywords: object) -> None:
        if a is None:
            unspread = int.from_bytes(_supply.take("entropy", 16), "big")
            a = _spread(unspread, variants.use("entropy", variants.site_of(variants.program_frame())))
        real_seed(self, a, *given, **keywords)

    def urandom(size: int, /) -> bytes:
        module = str(variants.program_frame().f_globals.get("__name__"))
        if module.startswith(_PLUMBING) or size < 0:
            return _real_urandom(size)
        return _supply.take("uuid" if module == "uuid" else "entropy", size, salt)

    def before_fork() -> None:
        _supply.forks += 1

    def in_child() -> None:
        _supply.process += f"/{_supply.forks}"
        real_seed(random._inst, _supply.global_seed("random"))

    _supply.process = "" if is_main else _name_of_child()
    real_seed(random._inst, _supply.global_seed("random"))
    if variants.ONLY and variants.number_of("random"):
        _free_random_at_some_sites()
    random.Random.seed = seed  # type: ignore[method-assign]
    variants.replace(os, "urandom", urandom)
    vars(random)["_urandom"] = os.urandom  # for SystemRandom, and through that for secrets and NumPy
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=before_fork, after_in_child=in_child)


def pin_numpy(module: ModuleType) -> None:
    """Seed NumPy's global generator. If it is freed only at some sites, give those another generator's results.

    This must run before `numpy_hooks.hook`, which uses the `adapt` that is set here.
    """
    module.seed(_supply.global_seed("numpy"))
    if not (variants.ONLY and variants.number_of("numpy")):
        return
    from . import numpy_hooks

    other = module.RandomState(variants.number_of("numpy"))

    def freed_at_some_sites(method: hooks.Function) -> hooks.Function:
        @wraps(method)
        def freed(self: object, *given: object, **keywords: object) -> object:
            if self is not module.mtrand._rand or not _is_freed(self, sys._getframe(1)):
                return method(self, *given, **keywords)
            method(self, *map(copy, given), **keywords)  # a shuffle changes its argument
            return method(other, *given, **keywords)

        return freed

    numpy_hooks.adapt = freed_at_some_sites


def pin_uuid(module: ModuleType) -> None:
    """Replace `uuid1`, which reads the clock in C. `uuid4` only calls `os.urandom`, which is already pinned."""

    @wraps(module.uuid1)
    def uuid1(node: object = None, clock_seq: object = None) -> object:
        return module.UUID(bytes=_supply.take("uuid", 16), version=1)

    vars(module)["uuid1"] = uuid1
