"""What every engine gets from being written as a seeding and a draw."""

import math
import re
import struct
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

from reroll.engines import jump, state
from reroll.errors import RerollError, shorten
from reroll.marks import DRAWS, compiled_as
from reroll.options import option

LANGUAGE_NAMES = "python gml gml8 javascript lua luajit pico8 c c32 unreal csharp java gdscript3 gdscript".split()


class Engine:
    """A generator. Subclasses annotate their state fields, and define `seed`, `draw` and the game's calls.

    The methods are plain Python. The interpreter runs them, and the kernel compiler reads the same lines.
    """

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    evidence: ClassVar[str] = "your own code"
    language: ClassVar[str] = "python"  # what the operators in a rolls file mean

    seeds: ClassVar[range] = range(2**32)  # what a search covers unless it is told otherwise
    has_more_seeds: ClassVar[bool] = False  # seeds outside that range give further streams
    seeding_cost: ClassVar[float] = 3  # about how many nanoseconds a kernel takes for one seed
    fractional_seeds: ClassVar[bool] = False
    draw_bits: ClassVar[int] = 32

    seeding_calls: ClassVar[tuple[str, ...]] = ("seed",)
    clock_calls: ClassVar[tuple[str, ...]] = ()  # without an argument, they reseed unpredictably
    refused: ClassVar[dict[str, str]] = {}  # calls that cannot be reproduced, and why
    single_precision: ClassVar[tuple[str, ...]] = ()  # calls whose reals are floats in the game's language
    dice_formulas: ClassVar[tuple[str, ...]] = ()  # how games usually roll 1 to {n}

    # What an engine may remember besides its stream. A state that was found, and not seeded, has None for each.
    extras: ClassVar[tuple[str, ...]] = ("last_seed", "saved_gaussian")
    last_seed: int | None = None  # for engines that remember it; no part of the stream
    saved_gaussian: float | None = None  # for engines that make them in pairs

    def __init_subclass__(cls) -> None:
        cls.name = cls.name or cls.__name__.lower()
        DRAWS.add(cls.draw)

    def __init__(self) -> None:
        for name, words in state.fields(type(self)):
            if words.length is None:
                setattr(self, name, 0)
            else:
                setattr(self, name, (0,) * words.length if words.is_tuple else [0] * words.length)

    def seed(self, n: Any) -> None:
        raise NotImplementedError

    def draw(self) -> int:
        """Step once and return the raw output, of `draw_bits` bits."""
        raise NotImplementedError

    @compiled_as(jump.walk)
    def skip(self, draws: int) -> None:
        """Move that many draws on, or back if it is negative."""
        jump.jump(self, draws)

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(twin, name, list(value) if isinstance(value, list) else value)
        return twin

    def save(self) -> str:
        """The state as text that needs no quoting in any shell."""
        text, extra = state.to_text(type(self), self.name, self.packed), self._save_extras()
        return f"{text}:{extra}" if extra else text

    def _save_extras(self) -> str:
        if self.saved_gaussian is not None:
            return f"g{struct.pack('>d', self.saved_gaussian).hex()}"
        return "" if self.last_seed is None else str(self.last_seed)

    def _restore_extras(self, text: str) -> None:
        if text.startswith("g"):
            (self.saved_gaussian,) = struct.unpack(">d", bytes.fromhex(text[1:]))
        else:
            self.last_seed = int(text)

    def restore(self, saved: str | int) -> None:
        """Take a state from `save`, or the numbers that the game's engine itself shows."""
        text = str(saved).strip()
        self.forget_extras()
        if ":" in text:
            self.packed, extra = state.from_text(type(self), self.name, text)
            if extra:
                self._restore_extras(extra)
            return
        widths = state.word_bits(type(self))
        numbers = [whole_number(part) for part in re.split(r"[\s,;]+", text)]
        if len(numbers) != len(widths) or not all(
            number is not None and -(1 << bits - 1) <= number < 1 << bits
            for number, bits in zip(numbers, widths, strict=True)
        ):
            raise RerollError(
                f'"{shorten(text)}" is not a state of {self.name}. Give one that Reroll printed, '
                f"or its {len(widths)} word{'s' * (len(widths) > 1)} of {max(widths)} bits. "
                f"A seed goes in {option('seed')}."
            )
        state.set_words(self, [(n or 0) % (1 << bits) for n, bits in zip(numbers, widths, strict=True)])

    def forget_extras(self) -> None:
        for name in self.extras:
            setattr(self, name, None)

    @property
    def packed(self) -> int:
        """The state as one integer."""
        return state.pack(type(self), state.get_words(self))

    @packed.setter
    def packed(self, value: int) -> None:
        state.set_words(self, state.unpack(type(self), value))

    def shown_state(self) -> list[int]:
        """The state in the numbers that the game's engine shows for it, if it shows any."""
        return []

    @classmethod
    def distinct_seeds(cls, seeds: range) -> range | list[int]:
        """Of these seeds, the lowest for each different stream, in ascending order."""
        return seeds

    @classmethod
    def checked_seed(cls, seed: Any) -> Any:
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
        """Seeds that lead to this state in at most `within` draws, each with that number."""
        if type(self).seed_behind is not Engine.seed_behind:
            rng = self.copy()
            rng.skip(-within)
            for offset in range(within, -1, -1):
                if (seed := rng.seed_behind()) is not None:
                    yield seed, offset
                rng.draw()

    @classmethod
    def states_giving(cls, draw: int) -> list[range]:
        """For a congruential generator with a scrambled output: the states whose next draw is this one."""
        return []

    def _shuffle(self, items: list[Any], below: Callable[[int], int]) -> list[Any]:
        """The usual Fisher-Yates shuffle."""
        for i in range(len(items) - 1, 0, -1):
            j = below(i + 1)
            items[i], items[j] = items[j], items[i]
        return items

    def __repr__(self) -> str:
        return f"<engine {shorten(self.save())}>"


def whole_number(text: str) -> int | None:
    """A decimal or hexadecimal (0x1F, $1F) integer, or None."""
    match = re.fullmatch(r"([-+]?)(?:(?:0x|\$)([0-9a-f]{1,200})|([0-9]{1,200}))", text.lower().replace("_", ""))
    return None if match is None else int(match[1] + (match[2] or match[3]), 16 if match[2] else 10)
