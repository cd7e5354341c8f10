"""`Engine`, the base class of every generator: what a subclass must define, and what it then gets for free."""

import math
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self

from reroll.compiler_hints import DRAWS, compiled_as
from reroll.engines import state
from reroll.engines.analysis import jump
from reroll.errors import RerollError, shorten
from reroll.kinds import of_kind

if TYPE_CHECKING:
    import random

    import numpy as np

SavedState = str | int | tuple[object, ...]  # A tuple is what Python's `random.getstate()` gives.
LANGUAGE_NAMES = """
    python gml gml8 javascript php lua luajit pico8 c c32 unreal csharp java gdscript3 gdscript
    ruby perl bash go pascal basic
""".split()


class Engine:
    """A generator: a core (state fields and `draw`), a seeding (`seed`) and the game's calls (its other methods).

    Each part may be a class of its own, joined by inheritance. The methods are plain Python. The interpreter runs them,
    and the kernel compiler reads the same lines.
    """

    # The engine's identity, which a subclass does not inherit.
    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    evidence: ClassVar[str] = "your own code"

    # Facts about the core.
    draw_bits: ClassVar[int] = 32
    draw_min: ClassVar[int] = 0
    draw_max: ClassVar[int | None] = None  # by default, the most that `draw_bits` can hold
    state_bits: ClassVar[int | None] = None  # how many of its fields' bits matter, if not all do
    has_exceptions: ClassVar[bool] = False  # the step is linear but for a few states, which probes would miss

    # Facts about the seeding.
    seeds: ClassVar[range] = range(2**32)  # what a search covers unless it is told otherwise
    has_more_seeds: ClassVar[bool] = False  # seeds outside that range give further streams
    is_seeded_by_games: ClassVar[bool] = True  # if not, its state comes from the system, and `crack` tries no seeds
    seeding_cost: ClassVar[float] = 3  # about how many nanoseconds a kernel takes for one seed
    fractional_seeds: ClassVar[bool] = False
    other_seeding: ClassVar[str] = ""  # the engine for another way in which the same runtime seeds

    # Facts about the calls.
    language: ClassVar[str] = "python"  # what the operators in a rolls file mean
    seeding_calls: ClassVar[tuple[str, ...]] = ("seed",)
    clock_calls: ClassVar[tuple[str, ...]] = ()  # without an argument, they reseed unpredictably
    refused: ClassVar[dict[str, str]] = {}  # calls that cannot be reproduced, and why
    unported: ClassVar[dict[str, str]] = {}  # calls that a port leaves out although it could translate them, and why
    single_precision: ClassVar[tuple[str, ...]] = ()  # calls whose reals are floats in the game's language
    dice_formulas: ClassVar[tuple[str, ...]] = ()  # how games usually roll 1 to {n}, the commonest first

    extras: ClassVar[tuple[str, ...]] = ()  # attributes kept beside the stream's state; each is None when not known
    popularity: ClassVar[float] = 1  # `crack` tries the likelier engines first
    ports_distributions: ClassVar[bool] = False  # its port to C includes those of `reroll sample`

    __derived__: ClassVar[tuple[str, ...]] = ()  # the attributes that `__init_subclass__` has set

    def __init_subclass__(cls) -> None:
        defaults: dict[str, object] = {"name": cls.__name__.lower(), "title": "", "evidence": Engine.evidence}
        if "draw" in vars(cls):
            defaults |= {"draw_min": 0, "draw_max": None}
        cls.__derived__ = tuple(name for name in defaults if name not in vars(cls))
        for name in cls.__derived__:
            setattr(cls, name, defaults[name])
        DRAWS.add(cls.draw)  # This lets the compiler recognise a draw.

    def __init__(self) -> None:
        for name, words in state.fields(type(self)):
            if words.length is None:
                setattr(self, name, 0.0 if words.is_real else 0)
            else:
                setattr(self, name, (0,) * words.length if words.is_tuple else [0] * words.length)

    def seed(self, n: Any) -> None:
        raise NotImplementedError

    def draw(self) -> int:
        """Step once and return the raw output."""
        raise NotImplementedError

    @compiled_as(jump.walk)
    def skip(self, draws: int) -> None:
        """Move that many draws on, or back if it is negative."""
        jump.jump(self, draws if type(draws) is int else of_kind("draws", draws, int))

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(twin, name, list(value) if isinstance(value, list) else value)
        return twin

    def array(self, call: str, count: int) -> "np.ndarray[Any, Any]":
        """Return the next results of a call or formula, such as "irandom(5)", in a type that holds them exactly."""
        from reroll.procgen.formulas import array_of

        return array_of(self, call, count)

    def as_random(self) -> "random.Random":
        """Return a `random.Random` that draws from this generator."""
        from reroll.engines.adapters import AsRandom

        return AsRandom(self)

    def as_numpy(self) -> "np.random.Generator":
        """Return a NumPy Generator that draws from this generator."""
        from reroll.engines.numpy_adapter import generator_on

        return generator_on(self)

    def __eq__(self, other: object) -> bool:
        """Whether both are the same engine in the same state."""
        if not isinstance(other, Engine):
            return NotImplemented
        if type(self) is not type(other) or self._save_extras() != other._save_extras():
            return False
        if self.state_bits is None:
            return self.packed == other.packed
        # Some bits of the fields never matter, as in the Mersenne Twister's oldest word. A step drops them.
        ours, theirs = self.copy(), other.copy()
        return ours.draw() == theirs.draw() and ours.packed == theirs.packed

    # A generator changes with each draw, so a set or a dict holds it by identity. `save()` is a key for its state.
    __hash__ = object.__hash__

    def save(self) -> str:
        """Return the state as text that needs no quoting in any shell."""
        text, extra = state.to_text(type(self), self.name, self.packed), self._save_extras()
        return f"{text}:{extra}" if extra else text

    def restore(self, saved: SavedState) -> None:
        """Take a state from `save`, or the numbers that the game's engine itself shows."""
        text = str(saved).strip()
        self.forget_extras()
        if ":" not in text:
            return self._restore_numbers(text)
        self.packed, extra = state.from_text(type(self), (self.name, self.stored_name()), text)
        try:
            if extra:
                self._restore_extras(extra)
        except ValueError:
            raise RerollError(f'"{shorten(extra)}" cannot end a state of {self.name}. Copy the state again.') from None
        return None

    def _restore_numbers(self, text: str) -> None:
        """Take a state that is given as one number for each field or word, in the order of the fields."""
        widths = [words.bits for _, words in state.fields(type(self)) for _ in range(words.length or 1)]
        numbers = [whole_number(part) for part in re.split(r"[\s,;]+", text)]
        words: list[int] = []
        for number, bits in zip(numbers, widths, strict=False):
            if number is not None and -(1 << (bits - 1)) <= number < 1 << bits:  # A game may show it with a sign.
                words += state.limbs(number % (1 << bits), bits)
        if len(numbers) != len(widths) or len(words) != len(state.word_bits(type(self))):
            count = "one word" if len(widths) == 1 else f"{len(widths)} words"
            raise RerollError(
                f'"{shorten(text)}" is not a state of {self.name}. Give one that Reroll printed, '
                f"or its {count} of {max(widths)} bits. A seed is not a state."
            )
        state.set_words(self, words)

    @classmethod
    def stored_name(cls) -> str:
        """Return the name that release 0.1.0 stored in states and checkpoints.

        For a subclass with no name of its own, that is the name of the engine on which it is built.
        """
        parents = [base for base in cls.__mro__ if issubclass(base, Engine) and base is not Engine]
        return next((base for base in parents if "name" not in base.__derived__), parents[-1]).name

    def _save_extras(self) -> str:
        """Return the `extras` as text for `save`: nothing, a whole number, or "g" and 16 hexadecimal digits."""
        return ""

    def _restore_extras(self, text: str) -> None:
        """Set the `extras` from the text of `_save_extras`, or raise ValueError."""
        raise ValueError

    def forget_extras(self) -> None:
        for name in self.extras:
            setattr(self, name, None)

    @property
    def remembered_seed(self) -> int | None:
        """The seed, if the game can ask the engine for it."""
        return None

    def forget_seed(self) -> None:
        """After this, a call that asks for the seed raises `UnknownSeed`."""

    @property
    def packed(self) -> int:
        """The state as one integer."""
        return state.pack(type(self), state.get_words(self))

    @packed.setter
    def packed(self, value: int) -> None:
        state.set_words(self, state.unpack(type(self), value))

    @classmethod
    def draw_range(cls) -> tuple[int, int]:
        """The least and the greatest draw."""
        return cls.draw_min, 2**cls.draw_bits - 1 if cls.draw_max is None else cls.draw_max

    def shown_state(self) -> list[int]:
        """The state in the numbers that the game's engine shows for it, if it shows any."""
        return []

    @classmethod
    def distinct_seeds(cls, seeds: range) -> range | list[int]:
        """Of these seeds, the lowest for each different stream, in ascending order."""
        return seeds

    @classmethod
    def checked_seed(cls, seed: object) -> Any:
        """Return a user's seed in the form that `seed` takes, or raise RerollError."""
        if isinstance(seed, int):
            return seed
        if isinstance(seed, float) and math.isfinite(seed):
            if cls.fractional_seeds:
                return seed
            if seed == int(seed):
                return int(seed)
        raise RerollError(f"{seed!r} is not a seed of {cls.name}. Give a whole number.")

    @classmethod
    def calls(cls) -> list[str]:
        """The names that a rolls file may call."""
        own = [name for name in dir(cls) if not name.startswith("_") and not hasattr(Engine, name)]
        shared = ["draw", *(name for name in cls.seeding_calls if name == "seed")]
        return [name for name in own if callable(getattr(cls, name)) and name not in cls.refused] + shared

    # Hints, for what cannot be derived from the step. Reroll checks each answer by replay.

    def undraw(self) -> None:
        """Step back once. Skipping needs this only for a step that is not linear, and ports read better with it."""
        raise NotImplementedError

    def seed_behind(self) -> int | None:
        """The seed that gives this very state, if it can be read off."""
        return None

    def find_seeding(self, within: int) -> Iterator[tuple[int, int]]:
        """Yield the seeds that lead to this state in at most `within` draws, each with its number of draws."""
        if type(self).seed_behind is not Engine.seed_behind:  # Otherwise no seed could be recognised.
            rng = self.copy()
            rng.skip(-within)
            for offset in range(within, -1, -1):
                if (seed := rng.seed_behind()) is not None:
                    yield seed, offset
                rng.draw()

    @classmethod
    def states_giving(cls, draw: int) -> list[range]:
        """The states whose next draw is this one, for a one-word generator with a scrambled output."""
        return []

    def __repr__(self) -> str:
        return f"<engine {shorten(self.save())}>"


if TYPE_CHECKING:

    class AnyEngine(Engine):
        """An engine that was asked for by name, so that a type checker cannot know its calls."""

        def __getattr__(self, call: str) -> Callable[..., Any]: ...

else:
    AnyEngine = Engine


def whole_number(text: str) -> int | None:
    """Parse a decimal or hexadecimal (0x1F, $1F) integer, or return None."""
    match = re.fullmatch(r"([-+]?)(?:(?:0x|\$)([0-9a-f]{1,200})|([0-9]{1,200}))", text.lower().replace("_", ""))
    if match is None:
        return None
    sign, hexadecimal, decimal = match.groups()
    return int(sign + hexadecimal, 16) if hexadecimal else int(sign + decimal)
