"""`reroll roll`."""

import sys
from typing import Annotated, Any

import typer

import reroll
from reroll.cli import options
from reroll.cli.output import say, say_json, shown, users_code, warn
from reroll.errors import RerollError

MAX_JSON_ITEMS = 5_000_000


def roll(
    engine: options.EngineName,
    calls: Annotated[list[str] | None, typer.Argument(metavar="CALL...", help="Calls, or formulas round one.")] = None,
    seed: Annotated[str | None, typer.Option(metavar="N", help="Start from this seed.")] = None,
    state: Annotated[str | None, typer.Option(metavar="S", help="Start from a state that was printed.")] = None,
    skip: Annotated[str, typer.Option(metavar="K", help="First skip K draws; negative goes back.")] = "0",
    repeat: Annotated[str | None, typer.Option(metavar="N", help="Make the calls N times over.")] = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="Stream the draws' bits as bytes: N draws, or without end.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Make calls on a generator. It prints a result a line, and the final state on standard error.

    Example: reroll roll gm8 --seed 152 --repeat 3 "random(100)" "irandom(5)"
    """
    from reroll.rolls import bind_formula
    from reroll.rolls.terms import evaluate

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
    rounds = range((1 if times is None else times) if terms else 0)
    values = (evaluate(term, rng) for _ in rounds for term in terms)
    if as_json:
        if rounds.stop * len(terms) > MAX_JSON_ITEMS:
            raise RerollError(f"--json holds at most {MAX_JSON_ITEMS:,} values. Leave it out to stream more.")
        with users_code():
            listed = list(values)
        return say_json({"values": listed, "state": rng.save(), "shown_state": rng.shown_state()})
    for value in values:
        if value is not None:
            say(shown(value))
    sys.stdout.flush()
    (warn if terms else say)(f"state {describe_state(rng.save(), rng.shown_state())}")
    return None


def describe_state(state: str, numbers: list[int]) -> str:
    return f"{state} (the engine shows {' '.join(map(str, numbers))})" if numbers else state


def _stream(rng: Any, draws: int | None) -> None:
    from reroll.engines.raw import raw_bytes

    if sys.stdout.isatty():
        raise RerollError("--raw writes bytes, not text. Send them to a file or another program.")
    for chunk in raw_bytes(rng, draws):
        sys.stdout.buffer.write(chunk)
