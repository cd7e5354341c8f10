"""What a user wants, as a function that a sweep can test and compile, and the ways to combine such functions.

The compiler compiles the inner functions here from their source, with the user's. Their names and the variables that
they capture are part of a checkpoint's digest.
"""

import dis
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from reroll import rolls, watchdog
from reroll.compiler.backend.machine_code import MachineCode
from reroll.compiler.backend.sieve import Sieve
from reroll.compiler.backend.tally import Tally
from reroll.engines import Engine
from reroll.errors import RerollError
from reroll.options import option
from reroll.rolls.matching import EXACT, Matcher, Tolerance, WideGap
from reroll.rolls.reach import Reach
from reroll.sweep.shared_state import SharedState

MAX_COMPILED_LINES = 64  # of a rolls file; further lines would cost compiling time and rule out next to nothing more
ENOUGH_LINES = 8  # few seeds pass an outline that tests this many lines

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Filter:
    """A function of a generator, and perhaps of its seed, with all that a sweep needs to know about it.

    Its result may be anything: a truth value in a search, a score in a ranking, or an outcome in a tally.
    """

    function: Callable[..., Any]
    takes_seed: bool = False
    # Compiled in place of `function`. It may pass more seeds, which plain Python then decides.
    outline: Callable[..., object] | None = None
    written: tuple[str | None, ...] = ()  # the text that it was made from, if it is not the user's Python
    shared: SharedState | None = None  # what it could change; this is set only if it is the user's own Python
    score_alone: "Filter | None" = None  # set by `only_where`: the score without its `keep`
    passes_errors: bool = False  # a point on which it raises counts as a hit, for the caller to set aside
    key: Callable[[Any], int] | None = (
        None  # for a tally: each result's number, which is even so as not to be UNDECIDED
    )
    spell: Callable[[int], int] | None = None  # a seed as the game shows it

    @property
    def bits(self) -> int:
        """The width of what its kernels put out."""
        return 8 if self.key is None else 64

    def sieve(self, kernels: Sequence[MachineCode]) -> Sieve:
        return Sieve(kernels) if self.key is None else Tally(kernels)

    def verdict(self, rng: Engine, seed: object) -> int:
        """What a kernel should put out."""
        result = self.test(rng, seed)
        return int(bool(result)) if self.key is None else self.key(result)

    @watchdog.watched(watchdog.EndlessFilter)
    def test(self, rng: Engine, seed: object) -> Any:
        return self.function(rng, seed) if self.takes_seed else self.function(rng)

    def run(self, rng: Engine, seed: object) -> Any:
        """`test` in plain Python. It raises Unpredictable if the filter does what no seed decides."""
        return self.shared.watch.run(self.test, rng, seed) if self.shared else self.test(rng, seed)

    def run_part(self, call: Callable[[], T]) -> T:
        """Watch, as `run` does, a call of one of the user's functions that the compiler makes once for all seeds."""
        return self.shared.watch.run(call) if self.shared else call()

    def arguments(self, rng: T, seed: T) -> tuple[T, ...]:
        return (rng, seed) if self.takes_seed else (rng,)

    @property
    def looks_at_seed(self) -> bool:
        """Whether the function may use its seed. If not, one seed can stand for all that give the same stream."""
        if not self.takes_seed or not inspect.isfunction(self.function):
            return self.takes_seed
        code = self.function.__code__
        if code.co_argcount < 2:  # it takes `*arguments`
            return True
        ways_to_seed = (code.co_varnames[1], "locals", "eval")
        for instruction in dis.get_instructions(code):
            # From Python 3.13 on, one instruction may load two variables.
            names = instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)
            if any(name in names for name in ways_to_seed):
                return True
        return False


class Form(NamedTuple):
    """The arguments of a filter: `rng` unless the engine is `none`, and then the seed or the coordinates."""

    has_rng: bool = True
    is_grid: bool = False


USUAL = Form()


def of_function(function: Callable[..., object], form: Form = USUAL) -> Filter:
    """The filter of a user's function. It raises RerollError if the function's parameters do not fit the form."""
    if form != USUAL:
        return _of_unusual(function, form)
    parameters = list(inspect.signature(function).parameters.values())
    starred = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    needed = [each for each in parameters if each.default is each.empty and each.kind not in starred]
    if len(needed) > 2 or not parameters or inspect.isgeneratorfunction(function):
        cure = f" One with coordinates needs {option('grid')}." if len(needed) == 3 else ""
        raise RerollError(f"A filter is `def keep(rng)` or `def keep(rng, seed)`, and returns True or False.{cure}")
    names_seed = len(parameters) > 1 and parameters[1].name == "seed"
    return Filter(function, takes_seed=len(needed) == 2 or names_seed)


def _of_unusual(function: Callable[..., object], form: Form) -> Filter:
    """Adapt a function for a grid or for the engine `none`. A grid gives each point's (x, z) in place of its seed."""
    names = [*(["rng"] if form.has_rng else []), *(["x", "z"] if form.is_grid else ["seed"])]
    signature = inspect.signature(function)
    try:
        signature.bind(*names)
        if not form.has_rng and next(iter(signature.parameters)) == "rng":
            raise TypeError
    except TypeError:
        where = f"With {option('grid')}" if form.has_rng else "With the engine none"
        raise RerollError(
            f"{where}, write `def {getattr(function, '__name__', 'keep')}({', '.join(names)})`."
        ) from None
    if not form.is_grid:
        return Filter(lambda rng, seed: function(seed), True)
    if form.has_rng:
        return Filter(lambda rng, point: function(rng, point[0], point[1]), True)
    return Filter(lambda rng, point: function(point[0], point[1]), True)


def of_rolls(bound: rolls.Rolls, compiled: int = MAX_COMPILED_LINES, tolerance: Tolerance = EXACT) -> Filter:
    """The filter of a rolls file.

    Only the first `compiled` lines with a result are compiled: a seed that passes those is rare enough. With gaps or
    mistakes, a looser outline is compiled, and plain Python does the exact matching.
    """
    seen = [i for i, step in enumerate(bound.steps) if isinstance(step, rolls.Roll) and step.allowed]  # with a result
    head = bound.part(0, seen[compiled]) if len(seen) > compiled else bound
    if head.has_gaps or tolerance.missed:
        outline: Reach | WideGap = Reach(head, tolerance)
        if tolerance == EXACT and outline.lines < min(WideGap.of(head).lines, ENOUGH_LINES):
            outline = WideGap.of(head)
        return Filter(Matcher(bound, tolerance).keep, outline=outline.keep)
    if bound.has_gaps or tolerance.typos:
        return Filter(Matcher(bound, tolerance).keep, outline=Matcher(head, tolerance).few_are_wrong)
    return Filter(bound.keep, outline=None if head is bound else head.keep)


def in_a_row(keep: Filter, frames: int, per_frame: int, ranks: bool) -> Filter:
    """The filter that holds on each of several successive frames. With `ranks`, it gives their worst score."""

    def on_each(test: Callable[..., object], rng: Engine, *seed: object) -> bool:
        for _ in range(frames):
            if not test(rng.copy(), *seed):
                return False
            rng.skip(per_frame)
        return True

    def worst(rng: Engine, seed: object) -> object:
        lowest = keep.test(rng.copy(), seed)
        for _ in range(frames - 1):
            rng.skip(per_frame)
            score = keep.test(rng.copy(), seed)
            if lowest is None or score is None or has_nan(score) or has_nan(lowest):
                return None
            lowest = min(lowest, score)
        return lowest

    if frames == 1:
        return keep
    outline = keep.outline and partial(on_each, keep.outline)
    function = worst if ranks else partial(on_each, keep.test)
    return Filter(function, True, outline, shared=keep.shared, passes_errors=keep.passes_errors)


def beating(scored: Filter, threshold: object) -> Filter:
    """The points whose score is above the threshold, or that have one at all if that is None."""

    def beats(rng: Engine, seed: object) -> object:
        score = scored.test(rng, seed)
        return score is not None and not has_nan(score) and (threshold is None or score > threshold)

    return Filter(beats, True, shared=scored.shared, passes_errors=scored.passes_errors)


def only_where(keep: Filter, score: Filter) -> Filter:
    """The score of the points that are kept. Each function gets a fresh generator."""

    def score_if_kept(rng: Engine, seed: object = None) -> object:
        if not keep.test(rng.copy(), seed):
            return None
        return score.test(rng, seed)

    return Filter(score_if_kept, keep.looks_at_seed or score.looks_at_seed, score_alone=score)


def has_nan(score: object) -> bool:
    """Whether the score, or a part of it, is NaN, which alone differs from itself."""
    return any(part != part for part in score) if isinstance(score, tuple) else score != score
