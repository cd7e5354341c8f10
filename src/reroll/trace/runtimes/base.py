"""What `trace` and `check` ask of a runtime. docs/trace-format.md describes the files that its tracer writes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple


class Source(NamedTuple):
    """A source of chance that a tracer can pin. It takes a variant: equal variants behave alike, and others differ."""

    name: str
    cause: str  # as the answer has it
    explanation: str  # a sentence on what decides the game
    cure: str  # and one on what to change
    may_be_printed: bool = False  # as a duration may: then only other draws or another exit status count
    is_frame_rate: bool = False  # it moves the clock, and effects may draw more or less with it


@dataclass(frozen=True)
class Settings:
    trace: Path
    depth: int
    last: int = 0  # keep only so many draws, or all
    generators: tuple[str, ...] = ()  # the game's own functions that are recorded too
    variants: dict[str, int] | None = None  # by source; None leaves the program as it is, as `trace` does
    only: tuple[str, ...] | None = None  # the sites at which the variants apply; elsewhere each is 0

    @property
    def uses(self) -> Path:
        return self.trace.with_name(f"{self.trace.name}.uses")

    def environment(self) -> dict[str, str]:
        """The settings as a tracer in any language can read them."""
        variables = {
            "REROLL_OUT": str(self.trace.absolute()),
            "REROLL_DEPTH": str(self.depth),
            "REROLL_GENERATORS": ",".join(self.generators),
        }
        if self.variants is not None:
            variables["REROLL_USES"] = str(self.uses.absolute())
            variables["REROLL_VARIANTS"] = ",".join(f"{name}={number}" for name, number in self.variants.items())
        if self.only is not None:
            variables["REROLL_ONLY"] = "|".join(["", *self.only, ""])
        return variables


class Launch(NamedTuple):
    command: Sequence[str]
    environment: dict[str, str]  # besides the user's own


class Runtime(ABC):
    sources: ClassVar[tuple[Source, ...]] = ()  # the likeliest first
    unhooked: ClassVar[str]  # a sentence on why nothing may have been recorded
    keeps_last: ClassVar[bool] = False  # whether its tracer has a ring buffer
    pins_clock: ClassVar[bool] = True  # or else a printed duration differs between any two runs
    is_thrifty: ClassVar[bool] = False  # it leaves its dearest pinning until there is a difference to explain

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        """Put what all runs need in `folder`, which is temporary. The game's own files are never changed."""
        self.command, self.folder = command, folder

    @staticmethod
    @abstractmethod
    def recognises(command: Sequence[str]) -> bool: ...

    @abstractmethod
    def launch(self, settings: Settings) -> Launch: ...

    def finish(self, settings: Settings) -> None:  # noqa: B027
        """Complete a run's files once it has ended, as by turning addresses into lines."""

    def look_closer(self) -> bool:
        """Pin all that it can from now on. False if that is no more than before."""
        return False


def program_name(command: Sequence[str]) -> str:
    return Path(command[0]).name.lower().removesuffix(".exe")
