"""`reroll route`."""

import re
from collections.abc import Iterable
from dataclasses import asdict, fields
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from reroll.cli import options
from reroll.cli.output import exit_status, say, say_json, say_table, users_code
from reroll.errors import RerollError, shorten

if TYPE_CHECKING:
    from reroll.route import Plan

Texts = list[str] | None

_ACTION = re.compile(r"\s*(?P<name>[^=]*[^=\s])\s*=(?P<draws>[^/]+)/(?P<frames>[^/]+)")
_SLIP = re.compile(
    r"""\s*(?P<name>.*\S)\s*=
    \s*(?P<sign>[-+]?)(?P<draws>0*[1-9]\d{0,8})\s*/
    \s*(?P<chance>\d{1,3}|\d{0,3}\.\d+)\s*(?P<percent>%?)\s*""",
    re.VERBOSE,
)


def route(
    engine: options.EngineName,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="The goal, as rolls or keep(rng), or a whole game in Python.")
    ],
    seed: Annotated[Texts, typer.Option(metavar="N", help="Start from this seed, or any of A..B; repeatable.")] = None,
    state: Annotated[Texts, typer.Option(metavar="S", help="Start from this state; repeatable.")] = None,
    states: Annotated[
        str | None, typer.Option(metavar="FILE", help="Start from any state in this file: one a line, or crack's JSON.")
    ] = None,
    action: Annotated[
        Texts,
        typer.Option(
            metavar="NAME=DRAWS/FRAMES", help="A player's action, and the draws and frames it takes; repeatable."
        ),
    ] = None,
    slip: Annotated[
        Texts,
        typer.Option(
            metavar="NAME=DRAWS/CHANCE",
            help="The chance that an action or the goal comes DRAWS early or late, as in goal=2/0.25; repeatable.",
        ),
    ] = None,
    rank: Annotated[
        str, typer.Option(metavar="frames|chance", help="Prefer the fewest frames, or the best chance of success.")
    ] = "frames",
    max_frames: Annotated[str | None, typer.Option(metavar="N", help="Allow routes of at most N frames.")] = None,
    show: Annotated[
        str | None, typer.Option(metavar="CALL", help="With --action: show each step's draws as results of this call.")
    ] = None,
    seconds: Annotated[float, typer.Option(metavar="S", help="Give up after S seconds.")] = 60,
    megabytes: Annotated[int, typer.Option(metavar="N", help="The most memory that the search may hold.")] = 1024,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Find the actions that reach a goal in the fewest frames.

    Example: reroll route gm8 examples/drop.txt --seed 152 --action step=2/16 --action jump=7/40
    """
    from reroll import engine_class
    from reroll import route as library
    from reroll.cli.progress import Terminal
    from reroll.route.starts import read_states

    with users_code(), Terminal() as watcher:
        if states is not None:
            state = [*(state or ()), *read_states(states, engine_class(engine))]
        plan = library.route(
            engine,
            file,
            seed=chain.from_iterable(map(_seeds, seed)) if seed else None,
            state=state or None,
            actions=_actions(action or []),
            slips=_slips(slip or []),
            rank=rank,
            max_frames=None if max_frames is None else options.integer(max_frames, "--max-frames"),
            show=show,
            seconds=seconds,
            megabytes=megabytes,
            threads=threads,
            watcher=watcher,
        )
    if as_json:
        say_json(_as_json(plan), is_precious=True)
    else:
        has_several_starts = len(state or seed or ()) > 1 or any(".." in each for each in seed or ())
        _report(plan, rank, has_several_starts)
    raise typer.Exit(exit_status(plan.status == "best", plan.interrupted))


def _seeds(text: str) -> Iterable[float]:
    """Read one value of --seed, which is a seed or a range of them."""
    if ".." in text:
        return options.span(text, "--seed") or ()
    return [options.seed(text)]


def _actions(given: list[str]) -> dict[str, tuple[int, int]]:
    """Read the values of --action, as each action's draws and frames by its name."""
    actions = {}
    for text in given:
        if not (match := _ACTION.fullmatch(text)):
            raise RerollError(f'--action takes NAME=DRAWS/FRAMES, such as jump=7/40, and not "{shorten(text)}".')
        name, draws, frames = match.groups()
        if name in actions:
            raise RerollError(f'--action gives "{shorten(name)}" twice. Give each a name of its own.')
        actions[name] = options.integer(draws, "--action"), options.integer(frames, "--action")
    return actions


def _slips(given: list[str]) -> dict[str, dict[int, float]]:
    """Read the values of --slip: for each action, the chance of being each number of draws late. Early is negative."""
    slips: dict[str, dict[int, float]] = {}
    for text in given:
        match = _SLIP.fullmatch(text)
        if not match:
            raise RerollError(
                f'--slip takes NAME=DRAWS/CHANCE, such as goal=2/0.25 or jump=+1/10%, and not "{shorten(text)}".'
            )
        name, sign, draws, chance, percent = match.groups()
        chances = slips.setdefault(name, {})
        for direction in sign or "-+":  # with no sign, the slip goes either way
            late = int(direction + draws)
            if late in chances:
                raise RerollError(f"--slip gives {shorten(name)}={late:+} twice.")
            chances[late] = float(chance) / (100 if percent else 1)
    return slips


def _as_json(plan: "Plan") -> dict[str, object]:
    """Return the plan's JSON. The best route's keys also stand at the top level, and are null if there is no route."""
    from reroll.route import Route

    def plain(route: Route) -> dict[str, object]:
        legs = [vars(leg) | {"rolls": list(map(asdict, leg.rolls))} for leg in route.legs]
        return vars(route) | {"legs": legs, "goal_rolls": list(map(asdict, route.goal_rolls))}

    routes = list(map(plain, plan.routes))
    best = routes[0] if routes else dict.fromkeys(field.name for field in fields(Route))
    return {"status": plan.status, **best, **vars(plan), "routes": routes}


def _report(plan: "Plan", rank: str, has_several_starts: bool) -> None:
    from reroll.route.wording import headline, in_short, percent, table

    say("\n".join(headline(plan, rank, has_several_starts)))
    if not plan.routes:
        return
    best = plan.routes[0]
    say()
    say_table(table(best), "><>><")
    say()
    if has_several_starts:
        say(f"The rolls are those from {shorten(best.start)}, one of the starts at which it succeeds.")
    say(f"The state before the goal is {best.state}.")
    if len(plan.routes) > 1:
        say()
        say("Each of these routes is likelier than all that are cheaper:")
        rows = [(f"{each.frames:,}", percent(each.chance), in_short(each.steps)) for each in plan.routes]
        say_table([("frames", "chance", "steps"), *rows], ">><")
