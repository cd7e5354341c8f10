"""Answering lines one by one: by cracking until the state is known, and by following it from then on.

A `Follower` is in one of three conditions. With no trackers, it collects rolls in `unplaced` and asks for a crack. With
trackers that have a place, it moves them on by each line. With trackers that are lost, it collects rolls again while
they look nearby, and asks for a crack if that fails. A line that holds a whole state gives a place at once.

The *place* is the game's current state, and a `Tracker` keeps it for one engine. Its `Spot` is that state's position in
draws. A line's answer is an `Update`, whose docstring lists the fields that are set in each case.

    condition    `_trackers`    `unplaced`                  a line of rolls goes to
    unknown      none           the rolls so far            `unplaced`, and sets `needs_crack`
    following    have a place   empty                       `_take_rolls`, which moves them on
    lost         are lost       the rolls since the loss    `_take_rolls`, until PLENTY_BITS set `needs_crack`

Only `_begin` and `_take_state` make trackers. A bad line usually gets an update with an `error`, and following goes on.
An error is raised only if no later line could mend it. `live.api` decides when the slow methods are called.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from reroll import engines, rolls
from reroll.crack.answer import Answer, Candidate
from reroll.crack.api import crack
from reroll.crack.hypotheses import LOST_REACH
from reroll.crack.live import state_lines
from reroll.crack.live.target import Spot, Target, Wait
from reroll.crack.live.tracker import Tracker, new_count
from reroll.crack.live.update import Update
from reroll.crack.memory import Memory
from reroll.engines import Engine, EngineLike, engine_class
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.progress import Watcher
from reroll.rolls import Rolls
from reroll.rolls.reader import NoRolls
from reroll.search.distance import steps_to
from reroll.sweep import Source

HEAD_LINES = 8  # the first lines are read again with each later line, since they show how the file is written
MAX_CRACKED_LINES = 5000  # only the latest lines are cracked; no method needs more
MAX_TITLES = 5  # this many lines at the top may be titles; after that, a file with no rolls is an error
PLENTY_BITS = 64  # once rolls with this much evidence fit nowhere nearby, they are cracked afresh
HOPELESS_BITS = 150  # if a crack with this much evidence is unfinished, more rolls will not help
MAX_COUNTED_DRAWS = 200_000  # plain Python steps this far, to count the draws that the cracked rolls took
MAX_PARSED = 2000  # this many different lines stay parsed, since parsing one takes far longer than following it

_ROLL = re.compile(r"->|^[-\d\s]+$")  # a line with an arrow or with only numbers, which cannot be a title


class Line(NamedTuple):
    number: int
    text: str


@dataclass(frozen=True)
class Settings:
    """The arguments of `follow`, which stay the same for all lines."""

    label: str  # the file's name, for messages
    engine: EngineLike | None  # None if the user has named none
    target: Source | None  # the filter that the player wants to pass
    per_frame: int | None  # the draws that the game makes in each frame
    cracking: dict[str, Any]  # the keywords of `crack`


class Follower:
    """Give each line to `take`. Call `crack` when `needs_crack` is set, `use_pause` when idle, and `finish` at the end.

    `crack` may be put off while more lines are taken, or be broken off by its watcher and called again.
    """

    def __init__(self, settings: Settings, watcher: Watcher) -> None:
        self._settings = settings
        self._watcher = watcher
        self._keywords = settings.cracking
        self.unplaced: list[Line] = []  # the rolls since the place was last known
        self.needs_crack = False
        self._trackers: list[Tracker] = []  # one for each engine that fits
        self._reader: state_lines.StateReader | None = None
        self._memory = Memory()
        self._head: list[str] = []  # the first lines of rolls
        self._parsed: dict[tuple[type[Engine], str | None, str], Rolls] = {}  # by engine, call and text
        self._frame: int | None = None  # of the last line that held a state
        self._is_frame_last = False  # a heading has put the column of frames after those of the state
        self._last_update: Update | None = None  # the latest answer, if it had a place
        self._pending_error: RerollError | None = None  # `finish` raises this, unless a later crack has answered

    def take(self, number: int, text: str) -> Update | None:
        """Take one line, and answer it. It returns None if the line says nothing, or must wait for `crack`."""
        text = text.strip(" \t\ufeff\0")
        if text.startswith("#"):
            return None
        if state_lines.is_heading(text):
            self._is_frame_last |= state_lines.puts_frame_last(text)
            return None
        line = state_lines.parse(text)
        # A bare "42" is a state, unless the user has said what bare results are of. "state 42" always is one.
        if line and (line.is_marked or not (self._keywords["call"] or self._keywords["die"])):
            reader = self._state_reader(number, line)
            try:
                frame, rng = reader.read(line, self._is_frame_last)
            except RerollError as error:
                return self._error(number, error)
            return self._take_state(number, frame, rng)
        if self._trackers and not self.needs_crack:
            return self._take_rolls(number, text)
        self.unplaced = [*self.unplaced, Line(number, text)][-MAX_CRACKED_LINES:]
        self.needs_crack = True
        return None

    def crack(self, watcher: Watcher) -> Iterator[Update]:
        """Look for the state behind the rolls that have no place.

        It yields an error for each line that cannot be read, which it drops, and then the answer to the last line. It
        may leave `needs_crack` set, if it has set some rolls aside and wants to try the rest.
        """
        answer = origin = None
        while self.unplaced and answer is None:
            try:
                answer, origin = self._crack(watcher)
            except RerollError as error:
                if 0 < error.line <= len(self.unplaced):  # `crack` saw only these lines, and numbered them from 1
                    yield self._error(self.unplaced.pop(error.line - 1).number, error)
                    continue
                if len(self.unplaced) > MAX_TITLES or _ROLL.search(self.unplaced[-1].text):
                    raise RerollError(self._in_file(error)) from None
                self._pending_error = RerollError(self._in_file(error))  # the lines so far may be only a title
                break
        if answer is None:
            self.needs_crack = False
            return
        self._pending_error = None
        if answer.interrupted:
            raise KeyboardInterrupt
        number = self.unplaced[-1].number
        before = self._spot()
        self.needs_crack = False
        self._trackers = []
        if answer.status != "unique":
            if _is_hopeless(answer) and len(self.unplaced) > 1:  # a savestate or a typo may lie among them
                del self.unplaced[: len(self.unplaced) // 2]
                answer.advice.insert(0, f"The rolls before line {self.unplaced[0].number} are set aside.")
                self.needs_crack = True
            self._last_update = None
            yield Update(**vars(answer), line=number)
        elif self._keywords["gaps"] or any(each.is_partial for each in answer.candidates):
            found = answer.candidates[0]  # no tracker can follow across gaps or from a part, so each line is cracked
            yield Update(**vars(answer), line=number, state=found.state, next=found.next)
        else:
            self._begin(answer.candidates, origin)
            # An `Update` is an `Answer` with more fields. The crack's own fields replace the tracker's plainer ones.
            yield replace(self._update(number, before), **vars(answer))

    def use_pause(self) -> Update | None:
        """Do the slow work that later lines would wait for. It answers the last line again if that tells more."""
        for tracker in self._trackers:
            tracker.prepare()
        if not (self._last_update and self._list_hits()):
            return None
        self._last_update = self._with_target(self._last_update)
        return self._last_update

    def finish(self) -> None:
        """Call this when the input has ended. It raises an error if the only lines were taken for a title."""
        if self._pending_error and not self._trackers:
            raise self._pending_error

    def _error(self, number: int, error: RerollError) -> Update:
        """Return the update for a line that is passed over.

        The error's message numbers only the lines that were given to the reader of rolls. That number is replaced by
        the line's number in the file.
        """
        cause = re.sub(r"^the rolls, line \d+: ", "", self._in_file(error))
        return Update("none", line=number, error=f"{self._settings.label}, line {number}: {cause}")

    def _in_file(self, error: RerollError) -> str:
        """The error's message, for a file that may also hold states, of which `crack` knows nothing."""
        if not isinstance(error, NoRolls):
            return str(error)
        return (
            'Found no rolls and no states. Write lines such as "irandom(5) -> 3" or "frame 1200 state 0x1A2B3C4D". '
            f"Bare results need {option('call')}."
        )

    def _state_reader(self, number: int, line: state_lines.StateLine) -> state_lines.StateReader:
        """The reader of states, which is made for the first of them.

        Its engine is that of the first tracker, or else the one that the user named, or else that of a saved state.
        """
        if self._reader is None:
            saved = line.saved or str(self._keywords["state"] or "")
            named = saved.partition(":")[0] if ":" in saved else ""  # a saved state begins with its engine's name
            which = type(self._trackers[0].rng) if self._trackers else self._settings.engine or named
            if not which:
                raise RerollError(
                    f"{self._settings.label}, line {number}: for states, name the engine with {option('engine')}. "
                    f"For results, name their call with {option('call')}."
                )
            self._reader = state_lines.StateReader(engine_class(which))
        return self._reader

    def _take_state(self, number: int, frame: int | None, rng: Engine | None) -> Update:
        """Move to a state that a line gave. `rng` is None if its digits could be read in two ways."""
        if rng is None:
            advice = "These digits could be decimal or hexadecimal. A later line will tell, as would 0x before them."
            return Update("ambiguous", line=number, frame=frame, advice=[advice])
        # A state settles the engine, so at most one tracker stays.
        self._trackers = [each for each in self._trackers if type(each.rng) is type(rng)][:1]
        is_first = not self._trackers
        if is_first:
            given = self._keywords["state"]
            origin = rng if given is None else engines.engine(type(rng), state=given)
            self._trackers = [Tracker(origin, new_count(), self._keywords["call"], self._target(type(rng)))]
        # A first state has no earlier place to count draws from, unless the user has given a starting state.
        before = None if is_first and self._keywords["state"] is None else self._spot()
        self._trackers[0].take_state(rng, went_back=frame is not None and frame < (self._frame or 0))
        self._frame = frame
        self.unplaced = []
        self.needs_crack = False
        if is_first:
            self._list_hits()
        return self._update(number, before, frame)

    def _take_rolls(self, number: int, text: str) -> Update | None:
        """Move each tracker on by a line of rolls, and drop those that get lost while others do not."""
        before = self._spot()
        read = []  # the trackers whose engines can read the line, each with its rolls
        errors = []
        for tracker in self._trackers:
            try:
                read.append((tracker, self._read(tracker, text)))
            except RerollError as error:  # the line may have a call that only some of the engines have
                errors.append(error)
        if not read:
            return self._error(number, errors[0])
        for tracker, line in read:
            tracker.take_rolls(line)
        # Afterwards either all the trackers are lost or none is, so the first speaks for all.
        still_placed = [each for each, _ in read if not each.is_lost]
        self._trackers = still_placed or [each for each, _ in read]
        if not self._trackers[0].is_lost:
            self.unplaced = []
            return self._update(number, before)
        self.unplaced.append(Line(number, text))
        self._last_update = None
        self.needs_crack = self._trackers[0].lost_bits > PLENTY_BITS
        if self.needs_crack:
            return None
        advice = f"The place was lost at line {self.unplaced[0].number}. A few more rolls will find it."
        return Update("ambiguous", line=number, is_lost=True, advice=[advice])

    def _load(self, lines: list[str], engine: type[Engine], call: str | None) -> Rolls:
        """Parse lines of rolls, and bind their calls to this engine."""
        column, typos = self._keywords["column"], self._keywords["typos"]
        (bound, *_), _ = rolls.load("\n".join(lines), "the rolls", [engine], call, column, typos)
        return bound

    def _read(self, tracker: Tracker, text: str) -> Rolls:
        """Return the rolls of one line, or raise RerollError if it has none.

        The line is parsed after `_head`, the file's first lines, which show how the file is written. Their own steps
        are then left out.
        """
        engine = type(tracker.rng)
        if (key := (engine, tracker.call, text)) not in self._parsed:
            if len(self._parsed) > MAX_PARSED:
                self._parsed.clear()
            whole = self._load([*self._head, text], engine, tracker.call)
            if not (steps := tuple(step for step in whole.steps if step.line > len(self._head))):
                raise RerollError(f'"{shorten(text)}" is neither a roll nor a state.')
            self._parsed[key] = replace(whole, steps=steps)
        return self._parsed[key]

    def _crack(self, watcher: Watcher) -> tuple[Answer, Spot | None]:
        """Crack the unplaced rolls. Return the answer and, if they were found after the lost place, that place."""
        lines = [text for _, text in self.unplaced]
        keywords: dict[str, Any] = {**self._keywords, "suggests": False, "watcher": watcher}
        if self._trackers:
            lost = self._trackers[0]
            # First try the draws that follow the last known state, so that the count of positions can go on.
            later: dict[str, Any] = {**keywords, "seeds": None, "state": lost.rng.save(), "within": LOST_REACH}
            attempts = [lines, lines[1:]] if len(lines) > 1 else [lines]  # the first line may be a typo
            for rest in attempts:
                answer = crack(rest, type(lost.rng), **later)
                if answer.status == "unique" or answer.interrupted:
                    return answer, lost.spot
        return crack(lines, self._settings.engine, memory=self._memory, **keywords), None

    def _begin(self, candidates: list[Candidate], origin: Spot | None) -> None:
        """Make a tracker for each candidate of a unique answer, and empty `unplaced`.

        Positions count on from `origin`, or anew if that is None. `_trackers` must be empty before this.
        """
        lines, errors = [line.text for line in self.unplaced], []
        self.unplaced = []
        self._head = self._head or lines[:HEAD_LINES]
        self._parsed.clear()
        for found in candidates:
            engine = self._engine_of(found)
            start, end = (engines.engine(engine, state=each) for each in (found.start_state, found.state))
            # The draws before the first roll, and those that the rolls took. One that is not known counts as 0.
            draws = (found.offset or 0) + (steps_to(start, end, MAX_COUNTED_DRAWS) or 0)
            spot = (origin or new_count()).after(draws)
            try:
                tracker = Tracker(end, spot, found.call or self._keywords["call"], self._target(engine))
            except RerollError as error:  # the target may have a call that only some of the engines have
                errors.append(error)
                continue
            tracker.last_roll = self._load(lines, engine, tracker.call).rolls()[-1]
            tracker.prepare(waits=True)
            self._trackers.append(tracker)
        if not self._trackers:
            raise errors[0]
        self._list_hits()

    def _engine_of(self, found: Candidate) -> type[Engine]:
        """The candidate's engine. One in a user's file cannot be found by its name."""
        given = self._settings.engine
        is_own = isinstance(given, type) or str(given).lower().endswith(".py")
        return engine_class(given if given and is_own else found.engine)

    def _target(self, engine: type[Engine]) -> Target | None:
        source, per_frame = self._settings.target, self._settings.per_frame or 1
        return None if source is None else Target(source, engine, per_frame, self._keywords["threads"])

    def _list_hits(self) -> bool:
        """Search for each target that needs it, and return whether any did."""
        due = [each for each in self._trackers if each.target and each.target.needs_listing and not each.is_lost]
        for each in due:
            assert each.target
            each.target.list_hits(each.rng, each.spot, self._watcher)
        return bool(due)

    def _spot(self) -> Spot | None:
        """Return the position of the last known place, even while that is lost, or None if there is no tracker."""
        return self._trackers[0].spot if self._trackers else None

    def _update(self, number: int, before: Spot | None, frame: int | None = None) -> Update:
        """Return the answer to a line after which the place is known, and keep it for `use_pause`.

        `before` is the position before that line, or None if there was none.
        """
        candidates = []
        for each in self._trackers:
            saved, coming = each.rng.save(), each.coming(self._keywords["next"])
            found = Candidate(each.rng.name, None, None, saved, saved, each.rng.shown_state(), coming, call=each.call)
            candidates.append(found)
        spot, first = self._trackers[0].spot, candidates[0]
        update = Update("unique", candidates=candidates, line=number, frame=frame, state=first.state)
        update.position = spot.position
        update.next = update.sure_next = first.next if all(each.next == first.next for each in candidates) else []
        update.states = [each.state for each in candidates]
        if before and before.stream == spot.stream:
            update.draws = spot.position - before.position
        update.is_new_count = update.draws is None
        self._last_update = self._with_target(update)
        return self._last_update

    def _with_target(self, update: Update) -> Update:
        """The update with the wait for the target, if all the trackers agree on that."""
        waits = {each.target.wait(each.rng, each.spot) for each in self._trackers if each.target}
        advice = ["The engines that still fit disagree about the target."] if len(waits) > 1 else []
        wait = waits.pop() if len(waits) == 1 else Wait(None)
        per_frame = self._settings.per_frame
        frames = wait.draws // per_frame if per_frame and wait.draws is not None else None
        return replace(update, target=wait.draws, target_frames=frames, target_beyond=wait.beyond, advice=advice)


def _is_hopeless(answer: Answer) -> bool:
    """Whether more rolls cannot help, so that some of those so far must be wrong."""
    is_spent = answer.status == "none" or (answer.status == "unfinished" and answer.evidence_bits > HOPELESS_BITS)
    return is_spent and not answer.more_rolls
