"""The Crack tab's main task: finding the state, and then keeping one's place as more rolls are typed.

The server remembers nothing between requests that it needs. Once a state is found, the page gets a *track* for each
candidate: its engine, its call, and anchors, which are states at known lines. The page sends the tracks back with each
edit, so that the new rolls are only followed from there. The rolls are cracked again only if that fails.

A *place* is where a track has got to after all the typed lines (see `crack.known_state`). A *bare result* is a line
such as `3`, whose call is in the form, and a *whole line* names its own, as `irandom(5) -> 3` does.

The response has `view`, which is the words to show. It has `answer` if the rolls were cracked anew, and `places` if the
state is known. The page sends parts of these back in three fields:

- `tracks`, from `places`, which `_tracks` and `_anchor` read. A new field of `Track` or `Anchor` goes out by itself,
  but must be read back there.
- `earlier`, from the answer that found the state, for the words that stay on show.
- `known`, the state before the first roll. With unseen draws between rolls (`gaps`) tracks are not followed, and each
  request cracks again from this state instead.
"""

import re
import threading
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple, TypedDict

from reroll.crack import Answer, Memory, crack
from reroll.crack.answer import Gap
from reroll.crack.known_state import Anchor, Mark, Place, Track, anchor_after, follow, is_tie, is_whole_line, load_mixed
from reroll.engines.numerals import seed_ranges
from reroll.errors import RerollError
from reroll.ui import crack_view
from reroll.ui.form import Form
from reroll.ui.jobs import Job

CRACK_SECONDS = 30  # the default, which is short because each edit starts the crack again
TIMELINE = 500  # the results that the page can scroll through, before the rolls and after them
MAX_LOOKING_AHEAD = 4  # only this many places prepare for the next request, since each takes time

_memory = Memory()  # what earlier cracks worked out, which makes one with a few more rolls quicker
_one_crack = threading.Lock()


class TrackKey(NamedTuple):
    """How the page knows a track."""

    candidate: int  # its index among the answer's candidates
    engine: str  # the engine's name on the page, which for the user's own is the name of its file


class CallOrDie(NamedTuple):
    call: str | None
    die: int | None


def crack_or_follow(form: Form, job: Job) -> dict[str, object]:
    """Follow the rolls along the page's tracks if they fit, and otherwise find the state anew."""
    lines, typos, tracks = form.lines("rolls"), form.number("typos", 0), _tracks(form)
    gaps = form.span_to("gaps")
    if tracks and not gaps and (places := follow(lines, list(tracks.values()), typos, job)):
        return {"places": _shown(places, tracks, None, job), "view": crack_view.of_place(places[0], _earlier(form))}
    call = form.text("call")
    head = _leading_bare_results(lines) if call else lines
    if not "".join(head).strip():  # there are only whole lines, which name their own calls
        head, call = lines, None
    # The bare results are tried alone first, since unseen draws may lie between them and the whole lines after them.
    attempts = [lines] if gaps or head == lines else [head, lines]
    for part in attempts:
        answer = _crack(form, job, part, call)
        if answer.status == "unique" or is_tie(answer):
            tracks = _found_tracks(form, answer, part, call)
            if places := follow(lines, list(tracks.values()), typos, job):
                view = crack_view.of_place(places[0], answer)
                return {"answer": answer, "places": _shown(places, tracks, gaps, job), "view": view}
        elif answer.status != "ambiguous":  # more lines can only help if too many states fit
            break
    if gaps and form.nested("known") and answer.status in ("none", "unfinished"):
        advice = 'If more draws have passed since the state was found, put a line "skip ?" at that place.'
        answer.advice.insert(0, advice)
    typed = len(" ".join(lines).split()) if call else sum(bool(line.strip()) for line in lines)
    return {"answer": answer, "view": crack_view.of_answer(answer, typed)}


def _leading_bare_results(lines: list[str]) -> list[str]:
    """Return the lines before the first whole line of a rolls file, such as `irandom(5) -> 3`."""
    return list(takewhile(lambda line: not is_whole_line(line), lines))


def _earlier(form: Form) -> Answer:
    """Rebuild, from what the page sent back, those parts of the answer that found the state which are still shown."""
    told = form.nested("earlier") or Form({}, form.own)
    bits, chance = (told.fields.get(name) for name in ("evidence_bits", "false_match_chance"))
    answer = Answer("unique", told.text("assumed"), told.text("method"), advice=told.texts("advice"))
    answer.evidence_bits = bits if isinstance(bits, int | float) else 0
    answer.false_match_chance = chance if isinstance(chance, int | float) else None
    return answer


def _found_tracks(form: Form, answer: Answer, lines: list[str], call: str | None) -> dict[TrackKey, Track]:
    """Start a track for each candidate of a new answer, with an anchor after these lines."""
    tracks = {}
    for number, found in enumerate(answer.candidates):
        engine = form.engine() if form.text("engine") else form.engine_named(found.engine)
        seen = load_mixed(lines, engine, found.call or call, form.number("typos", 0))
        anchor = anchor_after(seen, found.state, found.wrong_lines, found.gaps, found.unconfirmed_lines)
        only_calls = sorted(seen.written_calls()) if found.is_partial else []
        key = TrackKey(number, form.text("engine") or found.engine)
        tracks[key] = Track(engine, found.call or call, [anchor], only_calls)
    return tracks


def call_or_die(text: str | None) -> CallOrDie:
    """Read the field that takes either a die, such as 6, d6 or 1d6, or a call."""
    if sides := re.fullmatch(r"(?:1?[dD])?(\d{1,10})", text or ""):
        return CallOrDie(None, int(sides[1]))
    return CallOrDie(text, None)


class _CrackOptions(TypedDict):
    """The keyword arguments of `crack` that are the same with and without a known start."""

    call: str | None
    die: int | None
    gaps: range | None
    typos: int
    next: int
    before: int
    lists_states: bool
    seconds: float
    watcher: Job


def _crack(form: Form, job: Job, lines: list[str], call_text: str | None) -> Answer:
    call, die = call_or_die(call_text)
    options: _CrackOptions = {
        "call": call,
        "die": die,
        "gaps": form.span_to("gaps"),
        "typos": form.number("typos", 0),
        "next": TIMELINE,
        "before": TIMELINE,
        "lists_states": False,
        "seconds": form.number("seconds", CRACK_SECONDS),
        "watcher": job,
    }
    with _one_crack:  # a new crack waits here until the earlier one has noticed that it is cancelled
        job.stop_if_cancelled()
        if options["gaps"] and (answer := _from_known_start(form, lines, options)):
            return answer
        engine_or_any = form.engine() if form.text("engine") else None
        seeds, within = seed_ranges(form.text("seeds")), form.number("within")
        return crack(lines, engine_or_any, seeds=seeds, within=within, memory=_memory, **options)


def _from_known_start(form: Form, lines: list[str], options: _CrackOptions) -> Answer | None:
    """Try the state that an earlier answer found before the first roll, since more rolls do not change it."""
    if (known := form.nested("known")) is None:
        return None
    with suppress(RerollError):
        engine = form.engine_named(known.text("engine"))
        answer = crack(lines, engine, state=known.text("state"), within=0, suggests=False, **options)
        if answer.status == "unique":
            answer.assumed = known.text("assumed")
            found = answer.candidates[0]
            found.seed, found.offset = known.number("seed"), known.number("offset")
            return answer
    return None


def _tracks(form: Form) -> dict[TrackKey, Track]:
    """Read the tracks that the page sent back. If an engine is chosen, those of other engines are left out."""
    tracks, chosen = {}, form.text("engine")
    for each in form.all_nested("tracks"):
        name = each.text("engine") or ""
        if chosen is None or name == chosen:
            anchors = list(map(_anchor, each.all_nested("anchors")))
            track = Track(form.engine_named(name), each.text("call"), anchors, each.texts("only_calls"))
            tracks[TrackKey(each.number("candidate", 0), name)] = track
    return tracks


def _anchor(form: Form) -> Anchor:
    gaps = [Gap(gap.number("line", 0), gap.number("draws", 0)) for gap in form.all_nested("gaps")]
    return Anchor(
        form.text("state") or "",
        form.number("steps", 0),
        form.text("digest") or "",
        gaps,
        form.numbers("wrong_lines"),
        form.text("cure") or "",
        form.numbers("unconfirmed_lines"),
        [Mark(mark.number("line", 0), mark.number("step", 0)) for mark in form.all_nested("marked")],
    )


def _is_same(given: Track, followed: Track) -> bool:
    """Say whether `followed` is what `given` became by following the rolls."""
    first = given.anchors[0].state if given.anchors else None
    return (given.engine, given.call, first) == (followed.engine, followed.call, followed.anchors[0].state)


def _shown(places: list[Place], tracks: dict[TrackKey, Track], gaps: range | None, job: Job) -> list[dict[str, object]]:
    """Describe each place, with its track, for the page. Also leave `job` the work of looking ahead from them."""
    fixed_gap = gaps[0] if gaps and len(gaps) == 1 else 0  # only a gap of one size lets later results be foreseen
    shown = []
    for place in places:
        key = next(key for key, track in tracks.items() if _is_same(track, place.track))
        described: dict[str, object] = {
            "state": place.state,
            "gaps": place.gaps,
            "wrong_lines": place.wrong_lines,
            "lost": place.lost,
            "calls": place.calls,
            **place.track._asdict(),
            "candidate": key.candidate,
            "engine": key.engine,
            "last_call": place.last_roll.written,
            "next": [] if place.lost else place.coming(TIMELINE, fixed_gap),
            "ignores_gaps": bool(gaps) and not fixed_gap,
        }
        shown.append(described)
    job.afterwards = [place.look_ahead for place in places[:MAX_LOOKING_AHEAD]]
    return shown
