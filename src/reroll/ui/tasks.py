"""What the page can ask for. Each task is a call of the library's."""

import re
import threading
from base64 import b64encode
from typing import Any

from reroll import engines, rolls
from reroll.audit import audit
from reroll.audit.duel import Duel, report
from reroll.crack import Memory, crack
from reroll.crack.known_state import follow
from reroll.errors import RerollError
from reroll.logs import Log
from reroll.procgen import DISTRIBUTIONS, clouds
from reroll.search import Draws, search
from reroll.trace.diff import diff
from reroll.trace.summary import call_tree
from reroll.ui.form import Form
from reroll.ui.jobs import Job, Task

CRACK_SECONDS, TIMELINE, FURTHEST_WAIT, MAX_HITS, MAX_ROUNDS = 30, 500, 10**8, 100_000, 2000

_memory, _one_crack, _one_chart = Memory(), threading.Lock(), threading.Lock()
_last_duel: dict[tuple[int, str], Duel] = {}  # by its seed and moves, so that a further move replays nothing


def _choices(form: Form, job: Job) -> Any:
    titles = {name: engines.engine_class(name).title for name in engines.all_names()}
    return {"engines": titles, "distributions": list(DISTRIBUTIONS)}


def _crack(form: Form, job: Job) -> Any:
    call, gaps = form.text("call"), form.number("gaps", 0)
    die = int(sides[1]) if (sides := re.fullmatch(r"(?:1?[dD])?(\d{1,10})", call or "")) else None
    with _one_crack:  # a later one waits for an earlier one to hear that it is cancelled
        job.stop_if_cancelled()
        return crack(
            form.lines("rolls"),
            form.engine() if form.text("engine") else None,
            call=call if die is None else None,
            die=die,
            gaps=range(max(gaps, 0) + 1) if gaps else None,
            typos=form.number("typos", 0),
            next=TIMELINE,
            before=TIMELINE,
            seconds=CRACK_SECONDS,
            watcher=job,
            memory=_memory,
        )


def _follow(form: Form, job: Job) -> Any:
    return follow(form.lines("rolls"), form.engine(), form.text("start_state") or "", form.text("call"))


def _wait(form: Form, job: Job) -> Any:
    engine = engines.engine_class(form.engine())
    (wanted,), _ = rolls.load("\n".join(form.lines("wanted")), "What you want", [engine], None)
    if all(roll.allowed is None for roll in wanted.rolls()):
        raise RerollError('Add the result that you want, as in "irandom(255) -> 0".')
    where = Draws(range(FURTHEST_WAIT), state=form.text("state"), per_frame=form.number("per_frame", 1))
    return search(form.engine(), form.lines("wanted"), where, limit=5, watcher=job)


def _search(form: Form, job: Job) -> Any:
    limit = form.number("limit", 1000)
    if not 1 <= limit <= MAX_HITS:
        raise RerollError(f"Ask for 1 to {MAX_HITS:,} hits. The command line can list more.")
    return search(form.engine(), form.lines("conditions"), form.span("first", "last"), limit=limit, watcher=job)


def _traces(form: Form, job: Job) -> Any:
    logs = [Log(form.file(side)) for side in ("left", "right")]
    for log in logs:
        log.label = form.without_folder(log.label)
    return {"difference": diff(logs[0], logs[1], bool(form.text("ignore_sites"))), "tree": call_tree(logs)}


def _duel(form: Form, job: Job) -> Any:
    seed, moves = form.number("seed", 0), form.text("moves") or ""
    if not (set(moves) <= set("012") and 0 < len(moves) <= MAX_ROUNDS):
        raise RerollError(f"A game has 1 to {MAX_ROUNDS:,} rounds. Start a new one.")
    duel = _last_duel.pop((seed, moves[:-1]), None) or Duel(seed=seed)
    for move in moves[len(duel.history) :]:
        outcome = duel.play(int(move))
    answer = {"computer": duel.opponents[-1], "outcome": outcome, "report": report([duel])}
    _last_duel.clear()
    _last_duel[seed, moves] = duel
    return answer


def _audit(form: Form, job: Job) -> Any:
    from reroll.audit.picture import charts

    if not form.text("log"):
        raise RerollError("Paste the rolls, or drop a file of them.")
    values = form.span("lowest", "highest")
    job.note = lambda message: job.tell(note=form.without_folder(message))  # type: ignore[method-assign]
    result = audit(form.file("log"), values=values, column=form.text("column"), watcher=job)
    with _one_chart:  # Matplotlib's style is global
        pictures = {title: b64encode(png).decode() for title, png in charts(result).items()}
    return result.as_dict() | {"charts": pictures}


def _cloud(form: Form, job: Job) -> Any:
    rng, name = engines.engine(form.engine(), form.number("seed")), form.text("source") or "draws"
    cloud = clouds.cloud(name, rng, form.number("count", 20_000), form.number("dimensions", 3))
    normal = clouds.normal_of_planes(type(rng), cloud.dimensions) if name == "draws" else None
    return cloud._asdict() | {"values": b64encode(cloud.values.astype("<f4").tobytes()).decode(), "normal": normal}


TASKS: dict[str, Task] = {
    task.__name__[1:]: task for task in (_choices, _crack, _follow, _wait, _search, _traces, _duel, _audit, _cloud)
}
