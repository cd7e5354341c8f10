"""The table of the tasks that the page can ask for, and the small tasks that have no file of their own.

To add a task, write a function of a `Form` and a `Job`, and name it in `tasks_with`.
"""

from base64 import b64encode

from reroll import engines, files
from reroll.audit.duel import Duel, report
from reroll.audit.duel import wording as duel_wording
from reroll.audit.formats import FORMATS
from reroll.errors import RerollError
from reroll.games.registry import kit_names
from reroll.procgen import DISTRIBUTIONS, clouds
from reroll.ui import aiming, cracking, kits, searching, tracing
from reroll.ui.form import Form
from reroll.ui.jobs import Job, Task
from reroll.ui.own_files import Offer
from reroll.ui.sessions import Sessions

MAX_ROUNDS = 2000  # in a duel, which may have to be replayed whole for one request
USUAL_POINTS = 20_000  # in a cloud

# The latest duel, by its seed and its moves, so that one more move does not replay it from the start.
_last_duel: dict[tuple[int, str], Duel] = {}


def _choices(form: Form, job: Job) -> dict[str, object]:
    """Return the contents of the page's menus."""
    titles = {name: engines.engine_class(name).title for name in engines.all_names()}
    formats = {name: each.described for name, each in FORMATS.items()}
    return {"engines": titles, "distributions": list(DISTRIBUTIONS), "kits": kit_names(), "formats": formats}


def _files(form: Form, job: Job) -> dict[str, Offer]:
    return form.own.offers()


def _text(form: Form, job: Job) -> str:
    """Decode an uploaded text file, whatever its encoding."""
    text = files.read_text(path := form.file("file"))
    files.check_legible(text, str(path))
    return text


def _duel(form: Form, job: Job) -> dict[str, object]:
    """Play a game up to its last move, and report on it. `moves` has a digit for each of the player's moves."""
    seed, moves = form.number("seed", 0), form.text("moves") or ""
    if not (set(moves) <= set("012") and 0 < len(moves) <= MAX_ROUNDS):
        raise RerollError(f"A game has 1 to {MAX_ROUNDS:,} rounds. Start a new one.")
    duel = _last_duel.pop((seed, moves[:-1]), None) or Duel(seed=seed)
    for move in moves[len(duel.history) :]:
        outcome = duel.play(int(move))
    found = report([duel])
    words = {"guesses": duel_wording.guesses(found), "habits": duel_wording.habits(found)}
    answer = {"computer": duel.opponents[-1], "outcome": outcome, "report": found, **words}
    _last_duel.clear()
    _last_duel[seed, moves] = duel
    return answer


def _cloud(form: Form, job: Job) -> dict[str, object]:
    """Return points for the Space tab as 32-bit floats in base 64, with the normal of their planes if they have any."""
    rng, name = engines.engine(form.engine(), form.number("seed")), form.text("source") or "draws"
    count = form.number("count", USUAL_POINTS)
    cloud = clouds.cloud(name, rng, count, form.number("dimensions", 3))
    normal = clouds.normal_of_planes(type(rng), cloud.dimensions) if name == "draws" else None
    fewest = normal and clouds.fewest_dimensions_to_show_planes(type(rng), count)
    values = b64encode(cloud.values.astype("<f4").tobytes()).decode()
    return cloud._asdict() | {"values": values, "normal": normal, "fewest_dimensions": fewest}


def tasks_with(sessions: Sessions) -> dict[str, Task]:
    def open_session(form: Form, job: Job) -> dict[str, object]:
        """Return the session of that name, or else the latest one, together with the list of recent ones."""
        recent = sessions.recent()
        names = [form.text("name"), *(each["name"] for each in recent[:1])]
        loaded = (sessions.load(name) for name in names if name)
        return {"contents": next(filter(None, loaded), {}), "recent": recent}

    return {
        "choices": _choices,
        "files": _files,
        "text": _text,
        "duel": _duel,
        "cloud": _cloud,
        "crack": cracking.crack_or_follow,
        "wait": aiming.wait,
        "landing": aiming.landing,
        "route": aiming.route,
        "traces": tracing.traces,
        "estimate": searching.estimate,
        "kit": kits.kit_form,
        "save-wishes": kits.save_wishes,
        "load-wishes": kits.load_wishes,
        "show": kits.show,
        "open": open_session,
        "save": lambda form, job: sessions.save(form.text("name") or "", form.fields.get("contents")),
    }
