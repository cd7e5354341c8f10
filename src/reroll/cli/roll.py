"""`reroll roll`."""

import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

import typer

import reroll
from reroll.cli import options
from reroll.cli.output import say, say_json, shown, users_code, warn
from reroll.errors import RerollError, harmless

if TYPE_CHECKING:
    from reroll.engines import Engine
    from reroll.rolls.terms import Term

# A round makes each of the calls once.
MAX_JSON_ITEMS = 5_000_000  # JSON is built whole in memory, where plain output is streamed
MIN_COMPILED_ROUNDS = 50_000  # plain Python finishes fewer rounds before NumPy and the compiler would be ready
MAX_COMPILED_CALLS = 16  # each call in a round adds to the time for compiling
ROUNDS_AT_ONCE = 1000  # plain Python prints this many rounds with one write


def roll(
    engine: options.EngineName,
    calls: Annotated[
        list[str] | None, typer.Argument(metavar="CALL...", help='Calls or formulas, such as "irandom(5) + 1".')
    ] = None,
    seed: Annotated[str | None, typer.Option(metavar="N", help="Start from this seed.")] = None,
    state: Annotated[str | None, typer.Option(metavar="S", help="Start from a state that Reroll printed.")] = None,
    skip: Annotated[str, typer.Option(metavar="K", help="First skip K draws. A negative K goes back.")] = "0",
    repeat: Annotated[str | None, typer.Option(metavar="N", help="Make the calls N times over.")] = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="Write the draws as raw bytes, without end unless --repeat is given.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Make calls on a generator. It prints a result a line, and the final state on standard error.

    Example: reroll roll gm8 --seed 152 --repeat 3 "random(100)" "irandom(5)"
    """
    from reroll.rolls import bind_formula

    if (seed is None) == (state is None):
        raise RerollError("Say where to start, with either --seed or --state.")
    times = None if repeat is None else options.integer(repeat, "--repeat")
    if times is not None and times < 0:
        raise RerollError("--repeat cannot be negative. To go back, give --skip a negative number.")
    with users_code():
        rng = reroll.engine(engine, None if seed is None else options.seed(seed), state)
        rng.skip(options.integer(skip, "--skip"))
    if raw:
        if calls or as_json:
            raise RerollError("--raw streams the draws themselves, so it takes no calls and no --json.")
        return _stream(rng, times)
    terms = [bind_formula(call, type(rng)) for call in calls or ()]
    rounds = (1 if times is None else times) if terms else 0
    if as_json:
        if rounds * len(terms) > MAX_JSON_ITEMS:
            raise RerollError(f"--json holds at most {MAX_JSON_ITEMS:,} values. Leave it out to stream more.")
        with users_code():
            listed = [value for part in _results(terms, rng, rounds) for value in part]
        return say_json({"values": listed, "state": rng.save(), "shown_state": rng.shown_state()})
    for part in _results(terms, rng, rounds):
        are_numbers = set(map(type, part)) <= {int, float, bool}
        lines = list(map(repr, part)) if are_numbers else [_line(value) for value in part if value is not None]
        if lines:
            print("\n".join(lines))
    sys.stdout.flush()
    say_state = warn if terms else say  # with no calls, the state is the answer
    say_state(f"state {describe_state(rng.save(), rng.shown_state())}")
    return None


def _results(terms: list["Term"], rng: "Engine", rounds: int) -> Iterator[list[object]]:
    """Yield the results in batches. Those that came before an error are yielded before it is raised.

    Compiled code does as many of the rounds as it can, and plain Python does the rest.
    """
    from reroll.rolls.terms import evaluate

    if rounds >= MIN_COMPILED_ROUNDS and len(terms) <= MAX_COMPILED_CALLS:
        from reroll.procgen.formulas import quick_results

        for part in quick_results(terms, rng, rounds):
            rounds -= len(part) // len(terms)
            yield part
    for done in range(0, rounds, ROUNDS_AT_ONCE):
        part = []
        try:
            for term in terms * min(ROUNDS_AT_ONCE, rounds - done):
                part.append(evaluate(term, rng))
        except RerollError:
            yield part
            raise
        yield part


def _line(value: object) -> str:
    return _line_of_text(value) if type(value) is str else harmless(shown(value))


@lru_cache(maxsize=1024)
def _line_of_text(text: str) -> str:
    """Format a result that is text. It is cached, since a formula picks the same few names again and again."""
    return harmless(shown(text))


def describe_state(state: str, numbers: list[int]) -> str:
    return f"{state} (the engine shows {' '.join(map(str, numbers))})" if numbers else state


def _stream(rng: "Engine", draws: int | None) -> None:
    from reroll.engines.raw import raw_bytes

    if sys.stdout.isatty():
        raise RerollError("--raw writes bytes, not text. Send them to a file or another program.")
    for chunk in raw_bytes(rng, draws):
        sys.stdout.buffer.write(chunk)
