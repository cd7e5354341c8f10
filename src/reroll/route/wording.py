"""A plan as sentences and a table, for the command line and the workbench alike."""

from itertools import groupby

from reroll.phrases import counted, shown
from reroll.route.answer import Plan, Route, Shown


def headline(plan: Plan, rank: str = "frames", has_several_starts: bool = False) -> list[str]:
    """The verdict, and then its caveat if it has one."""
    if plan.status == "none":
        return [f"none: {plan.reason}"]
    if not plan.routes:
        searched = f" None takes under {_frames(plan.searched_frames)}." if plan.searched_frames else ""
        return [f"No route was found.{searched} {plan.reason}"]
    best = plan.routes[0]
    chance_matters = has_several_starts or best.chance < 1 or len(plan.routes) > 1
    is_by_chance = rank == "chance" and chance_matters
    kind = "likeliest" if is_by_chance else "cheapest"
    size = f"{_frames(best.frames)} in {counted(len(best.steps), 'step')}"
    if chance_matters:
        size += f", with a chance of {percent(best.chance)}"
    if plan.status == "best":
        is_bounded = is_by_chance and plan.searched_frames and best.chance < 1  # A longer route may be likelier.
        bound = f" of up to {_frames(plan.searched_frames or 0)}" if is_bounded else ""
        return [f"The {kind} route{bound} takes {size}."]
    return [
        f"This route takes {size}. It may not be the {kind}.",
        f"Every route of under {_frames(plan.searched_frames or 0)} was considered. {plan.reason}",
    ]


def table(route: Route) -> list[tuple[str, ...]]:
    """The headings, a row for each leg, and one for the goal."""
    rows: list[tuple[str, ...]] = [("step", "action", "frames", "draws", "rolls")]
    done = 0
    for leg in route.legs:
        number = f"{done + 1}..{done + leg.times}" if leg.times > 1 else str(done + 1)
        rows.append((number, _times(leg.action, leg.times), f"{leg.frames:,}", f"{leg.draws:,}", _rolls(leg.rolls)))
        done += leg.times
    if rest := route.steps[done:]:
        rows.append((f"{done + 1}..", "the rest", f"{route.frames:,}", f"{route.draws:,}", in_short(rest)))
    return [*rows, ("", "goal", "", "", _rolls(route.goal_rolls))]


def in_short(steps: list[object]) -> str:
    return ", ".join(_times(action, len(list(run))) for action, run in groupby(steps)) or "none"


def percent(chance: float) -> str:
    return "over 99.9%" if 0.999 < chance < 1 else f"{100 * chance:.3g}%"


def _rolls(rolls: list[Shown]) -> str:
    runs = groupby(rolls, lambda roll: roll.call)
    return "; ".join(f"{call} -> {' '.join(shown(roll.result) for roll in run)}" for call, run in runs)


def _times(action: object, times: int) -> str:
    return f"{action} x{times:,}" if times > 1 else str(action)


def _frames(frames: float) -> str:
    return f"{round(frames, 9):,} frame{'' if frames == 1 else 's'}"
