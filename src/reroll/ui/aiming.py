"""The Crack tab's tasks once the state is known: how long to wait for a result, where a press landed, and a route."""

from reroll.crack import manipulation, wording
from reroll.errors import RerollError, shorten
from reroll.route import route as find_route
from reroll.route import wording as route_wording
from reroll.ui.form import Form
from reroll.ui.jobs import Job

ROUTE_SECONDS = 30  # the player is waiting, so a route gives up sooner than on the command line


def _starts(form: Form) -> list[manipulation.Start]:
    """Read where the generator is now, once for each engine that fits the rolls."""
    starts = [
        manipulation.Start(
            each.text("engine") or "",
            each.engine(),
            each.text("state") or "",
            each.text("last_call") or "",
            form.span_to("gaps"),
            each.texts("only_calls"),
            each.text("bare_call"),
        )
        for each in form.all_nested("places")
    ]
    if not starts:
        raise RerollError("Find the state first.")
    return starts


def wait(form: Form, job: Job) -> manipulation.Waits:
    """Find the waits after which the wanted result comes. The fields `soonest` and `lead` are in frames."""
    per_frame, soonest, lead = form.number("per_frame", 1), form.number("soonest", 0), form.number("lead", 0)
    wanted = form.text("wanted") or ""
    return manipulation.waits(_starts(form), wanted, per_frame, soonest * per_frame, job, lead * per_frame)


def landing(form: Form, job: Job) -> dict[str, object]:
    """Work out from what came of a press how early or late it was, and the lines that would add it to the rolls."""
    starts, by_engine = _starts(form), form.nested("calls")
    calls = {each.name: (by_engine and by_engine.texts(each.name)) or [each.last_call] for each in starts}
    came, target, per_frame = form.text("came") or "", form.number("target", 0), form.number("per_frame", 1)
    found = manipulation.agreed_landing(starts, came, calls, target, per_frame, job)
    draws = target + found.frames[0] * per_frame if found.is_sure else None
    lines = [manipulation.skip_line(draws, starts[0].gaps), *found.lines]
    return found._asdict() | {"lines": lines, "text": wording.landing(found)}


def route(form: Form, job: Job) -> dict[str, object]:
    """Plan a route to the goal on each engine that fits. It is given only if they all agree."""
    actions, plans = _actions(form), []
    for start, _, lines in manipulation.targets(_starts(form), form.text("goal") or "", "The goal"):
        show = start.last_call or None
        plan = find_route(
            start.engine, lines, state=start.state, actions=actions, show=show, seconds=ROUTE_SECONDS, watcher=job
        )
        plans.append(plan)
        job.stop_if_cancelled()
    if len({tuple(plan.routes[0].steps) if plan.routes else None for plan in plans}) > 1:
        raise RerollError("Several engines fit your rolls, and their routes differ. Add rolls, or choose the engine.")
    plan = plans[0]
    rows = route_wording.table(plan.routes[0]) if plan.routes else []
    return {"status": plan.status, "headline": " ".join(route_wording.headline(plan)), "rows": rows}


def _actions(form: Form) -> dict[str, tuple[int, int]]:
    """Read the table of actions, as each one's draws and frames by its name. Empty rows are skipped."""
    actions = {}
    for row in form.all_nested("actions"):
        name, cells = row.text("name"), [row.text(each) for each in ("draws", "frames")]
        if not (name or any(cells)):
            continue
        if not (name and all(cells)):
            raise RerollError("Give each action its name, its draws and its frames. Either number may be 0.")
        if name in actions:
            raise RerollError(f'Two actions are called "{shorten(name)}". Give each a name of its own.')
        actions[name] = row.number("draws", 0), row.number("frames", 0)
    if not actions:
        raise RerollError("Fill in what the player can do: a name, its draws and its frames, such as jump, 7 and 40.")
    return actions
