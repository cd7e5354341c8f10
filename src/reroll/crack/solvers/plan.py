"""What the solvers share: the lines whose draws are at known positions, and the form of a plan."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from reroll.compiler.ir.node import Node
from reroll.crack.sweeps import Budget
from reroll.engines import Engine
from reroll.engines.analysis.jump import has_shortcut
from reroll.engines.analysis.structure import any_generator
from reroll.errors import RerollError
from reroll.rolls import Roll, Rolls, Skip
from reroll.rolls.rejection import is_rare

MAX_UNDRAWN = 20_000  # steps back, one at a time, which take less time than finding the algebra for a jump


class Placed(NamedTuple):
    """A line with a result, whose draws are at a known position."""

    position: int  # of the line's first draw, counted from the start of its `Stretch`
    roll: Roll
    condition: Node  # on the call's draws, which holds if it gives that result


class Proposal(NamedTuple):
    """A state that may give the rolls. Replay decides."""

    start: Engine  # at the first line
    unchecked_lines: frozenset[int] = frozenset()  # the method needed these, and nothing else bore on them
    caveat: str = ""  # why it is only one of the states that fit alike


class Plan(NamedTuple):
    """What a solver offers for some rolls. Making a plan is quick, and `propose` does the work."""

    method: str
    cost: float  # in seconds, by the table in `costs`
    propose: Callable[[Budget], Iterator[Proposal]]


class Stretch(NamedTuple):
    """The lines between two gaps of unknown length. Their positions count from the stretch's start."""

    lines: list[Placed]
    steps: range  # the numbers of draws that may lie between its start and that of the next stretch


def stretches(rolls: Rolls) -> list[Stretch]:
    """Cut the rolls at their gaps, and place each line that can be analysed as if no draw was rejected.

    The last stretch ends at a call that takes an unknown number of draws, or where a rejection is no longer rare.
    """
    found: list[Stretch] = []
    lines: list[Placed] = []
    position = 0
    risk = 0.0  # the chance that some call so far has rejected a draw
    for step in rolls.steps:
        if isinstance(step, Skip) and step.least < step.most:
            found.append(Stretch(lines, range(position + step.least, position + step.most + 1)))
            lines, position = [], 0
        elif isinstance(step, Skip):
            position += step.least
        else:
            risk += step.reading.retry_chance
            if step.reading.draws is None or not is_rare(risk):
                break
            if step.allowed and (condition := step.reading.condition(step.allowed)):
                lines.append(Placed(position, step, condition))
            position += step.reading.draws
    return [*found, Stretch(lines, range(1))]


def can_rewind(engine: type[Engine]) -> bool:
    """Whether the engine jumps back quickly. A multiplier that shares a factor with its modulus cannot be undone."""
    if not has_shortcut(engine):
        return False
    try:
        any_generator(engine).skip(-1)
    except RerollError:
        return False
    return True


def rewound(rng: Engine, draws: int) -> Engine:
    """A copy of the generator, moved back by `draws` draws."""
    earlier = rng.copy()
    if type(rng).undraw is Engine.undraw or draws > MAX_UNDRAWN:
        earlier.skip(-draws)
    else:
        for _ in range(draws):
            earlier.undraw()
    return earlier


def as_rolls(engine: type[Engine], lines: list[Placed]) -> Rolls:
    """Just these lines, with skips between them."""
    steps: list[Roll | Skip] = []
    position = 0
    for line in lines:
        steps += [Skip(0, line.position - position, line.position - position), line.roll]
        position = line.position + (line.roll.reading.draws or 0)
    return Rolls("", engine, tuple(steps))
