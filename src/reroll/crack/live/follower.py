"""Answering lines one by one: by cracking until the state is known, and by following it from then on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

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
from reroll.search.distance import steps_to
from reroll.sweep import Source

HEAD_LINES = 8  # are read again with each later line, since they show how the file is written
MAX_CRACKED_LINES = 5000
MAX_TITLES = 5
PLENTY_BITS = 64  # of rolls that fit nowhere nearby; then the place is looked for afresh
HOPELESS_BITS = 150  # of rolls; if a crack of so many is unfinished, more of them will not help
MAX_COUNTED_DRAWS = 200_000
MAX_PARSED = 2000

_ROLL = re.compile(r"->|^[-\d\s]+$")  # a line that can be no title

Line = tuple[int, str]


@dataclass(frozen=True)
class Settings:
    label: str
    engine: EngineLike | None
    target: Source | None
    per_frame: int | None
    cracking: dict[str, Any]  # the keywords of `crack`


class Follower:
    def __init__(self, settings: Settings, watcher: Watcher) -> None:
        self._settings, self._watcher, self._keywords = settings, watcher, settings.cracking
        self.unplaced: list[Line] = []  # the rolls since the place was last known
        self.needs_crack = False
        self._trackers: list[Tracker] = []  # one for each engine that fits
        self._reader: state_lines.StateReader | None = None
        self._memory, self._head = Memory(), list[str]()
        self._parsed: dict[tuple[Any, ...], Rolls] = {}
        self._frame: int | None = None
        self._is_frame_last = False  # a heading has said so
        self._last: Update | None = None
        self._unread: RerollError | None = None  # what is wrong if no better lines come

    def take(self, number: int, text: str) -> Update | None:
        """None if the line says nothing, or must wait for `crack`."""
        text = text.strip(" \t\ufeff\0")
        if text.startswith("#"):
            return None
        if state_lines.is_heading(text):
            self._is_frame_last |= state_lines.puts_frame_last(text)
            return None
        line = state_lines.parse(text)
        if line and (line.is_marked or not (self._keywords["call"] or self._keywords["die"])):
            reader = self._state_reader(number, line)
            try:
                frame, rng = reader.read(line, self._is_frame_last)
            except RerollError as error:
                return self._error(number, error)
            return self._take_state(number, frame, rng)
        if self._trackers and not self.needs_crack:
            return self._take_rolls(number, text)
        self.unplaced = [*self.unplaced[1 - MAX_CRACKED_LINES :], (number, text)]
        self.needs_crack = True
        return None

    def crack(self, watcher: Watcher) -> Iterator[Update]:
        """Look for the state behind the rolls that have no place."""
        answer = origin = None
        while self.unplaced and answer is None:
            try:
                answer, origin = self._crack(watcher)
            except RerollError as error:
                if 0 < error.line <= len(self.unplaced):
                    yield self._error(self.unplaced.pop(error.line - 1)[0], error)
                    continue
                if len(self.unplaced) > MAX_TITLES or _ROLL.search(self.unplaced[-1][1]):
                    raise RerollError(self._in_file(error)) from None
                self._unread = RerollError(self._in_file(error))  # the lines so far may be only a title
                break
        if answer is None:
            self.needs_crack = False
            return
        self._unread = None
        if answer.interrupted:
            raise KeyboardInterrupt
        number, self.needs_crack, before = self.unplaced[-1][0], False, self._spot()
        self._trackers = []
        if answer.status != "unique":
            if _is_hopeless(answer) and len(self.unplaced) > 1:  # a savestate or a typo may lie among them
                del self.unplaced[: len(self.unplaced) // 2]
                answer.advice.insert(0, f"The rolls before line {self.unplaced[0][0]} are set aside.")
                self.needs_crack = True
            self._last = None
            yield Update(**vars(answer), line=number)
        elif self._keywords["gaps"] or any(each.is_partial for each in answer.candidates):
            found = answer.candidates[0]  # which cannot be followed, so each line is cracked
            yield Update(**vars(answer), line=number, state=found.state, next=found.next)
        else:
            self._begin(answer.candidates, origin)
            yield replace(self._update(number, before), **vars(answer))

    def use_pause(self) -> Update | None:
        """Do the slow work that later lines would wait for. It answers the last line again if that tells more."""
        for tracker in self._trackers:
            tracker.prepare()
        if not (self._last and self._list_hits()):
            return None
        self._last = self._with_target(self._last)
        return self._last

    def finish(self) -> None:
        if self._unread and not self._trackers:
            raise self._unread

    def _error(self, number: int, error: RerollError) -> Update:
        cause = re.sub(r"^the rolls, line \d+: ", "", self._in_file(error))
        return Update("none", line=number, error=f"{self._settings.label}, line {number}: {cause}")

    def _in_file(self, error: RerollError) -> str:
        """`crack` is given lines, and knows nothing of their file or of states."""
        if not str(error).startswith("Found no rolls"):
            return str(error)
        return (
            'Found no rolls and no states. Write lines such as "irandom(5) -> 3" or "frame 1200 state 0x1A2B3C4D". '
            f"Bare results need {option('call')}."
        )

    def _state_reader(self, number: int, line: state_lines.StateLine) -> state_lines.StateReader:
        if self._reader is None:
            named = (line.saved or str(self._keywords["state"] or "")).rpartition(":")[0].partition(":")[0]
            which = type(self._trackers[0].rng) if self._trackers else self._settings.engine or named
            if not which:
                raise RerollError(
                    f"{self._settings.label}, line {number}: for states, name the engine with {option('engine')}. "
                    f"For results, name their call with {option('call')}."
                )
            self._reader = state_lines.StateReader(engine_class(which))
        return self._reader

    def _take_state(self, number: int, frame: int | None, rng: Engine | None) -> Update:
        if rng is None:
            advice = "These digits could be decimal or hexadecimal. A later line will tell, as would 0x before them."
            return Update("ambiguous", line=number, frame=frame, advice=[advice])
        self._trackers = [each for each in self._trackers if type(each.rng) is type(rng)][:1]
        is_first = not self._trackers
        if is_first:
            given = self._keywords["state"]
            origin = rng if given is None else engines.engine(type(rng), state=given)
            self._trackers = [Tracker(origin, new_count(), self._keywords["call"], self._target(type(rng)))]
        before = None if is_first and self._keywords["state"] is None else self._spot()
        self._trackers[0].take_state(rng, went_back=frame is not None and frame < (self._frame or 0))
        self._frame, self.unplaced, self.needs_crack = frame, [], False
        if is_first:
            self._list_hits()
        return self._update(number, before, frame)

    def _take_rolls(self, number: int, text: str) -> Update | None:
        before, read, errors = self._spot(), [], []
        for tracker in self._trackers:
            try:
                read.append((tracker, self._read(tracker, text)))
            except RerollError as error:  # the line may have a call that only some of the engines have
                errors.append(error)
        if not read:
            return self._error(number, errors[0])
        for tracker, line in read:
            tracker.take_rolls(line)
        self._trackers = [each for each, _ in read if not each.is_lost] or [each for each, _ in read]
        if not self._trackers[0].is_lost:
            self.unplaced = []
            return self._update(number, before)
        self.unplaced.append((number, text))
        self._last, self.needs_crack = None, self._trackers[0].lost_bits > PLENTY_BITS
        if self.needs_crack:
            return None
        advice = f"The place was lost at line {self.unplaced[0][0]}. A few more rolls will find it."
        return Update("ambiguous", line=number, is_lost=True, advice=[advice])

    def _read(self, tracker: Tracker, text: str) -> Rolls:
        engine = type(tracker.rng)
        if (key := (engine, tracker.call, text)) not in self._parsed:
            if len(self._parsed) > MAX_PARSED:
                self._parsed.clear()
            column, lines = self._keywords["column"], "\n".join([*self._head, text])
            whole = rolls.load(lines, "the rolls", [engine], tracker.call, column, self._keywords["typos"])[0][0]
            if not (steps := tuple(step for step in whole.steps if step.line > len(self._head))):
                raise RerollError(f'"{shorten(text)}" is neither a roll nor a state.')
            self._parsed[key] = replace(whole, steps=steps)
        return self._parsed[key]

    def _crack(self, watcher: Watcher) -> tuple[Answer, Spot | None]:
        """The answer and, if the rolls were found after the lost place, that place."""
        lines = [text for _, text in self.unplaced]
        keywords: dict[str, Any] = {**self._keywords, "suggests": False, "watcher": watcher}
        if self._trackers:
            lost = self._trackers[0]
            later: dict[str, Any] = {**keywords, "seeds": None, "state": lost.rng.save(), "within": LOST_REACH}
            for rest in (lines, lines[1:]) if lines[1:] else (lines,):  # the first may be a typo
                answer = crack(rest, type(lost.rng), **later)
                if answer.status == "unique" or answer.interrupted:
                    return answer, lost.spot
        return crack(lines, self._settings.engine, memory=self._memory, **keywords), None

    def _begin(self, candidates: list[Candidate], origin: Spot | None) -> None:
        lines, self.unplaced, errors = [text for _, text in self.unplaced], [], []
        self._head = self._head or lines[:HEAD_LINES]
        self._parsed.clear()
        for found in candidates:
            engine = self._engine_of(found)
            start, end = (engines.engine(engine, state=each) for each in (found.start_state, found.state))
            draws = (found.offset or 0) + (steps_to(start, end, MAX_COUNTED_DRAWS) or 0)
            spot = (origin or new_count()).after(draws)
            try:
                tracker = Tracker(end, spot, found.call or self._keywords["call"], self._target(engine))
            except RerollError as error:  # the target may have a call that only some of the engines have
                errors.append(error)
                continue
            column, typos = self._keywords["column"], self._keywords["typos"]
            tracker.last_roll = rolls.load("\n".join(lines), "", [engine], tracker.call, column, typos)[0][0].rolls()[
                -1
            ]
            tracker.prepare(waits=True)
            self._trackers.append(tracker)
        if not self._trackers:
            raise errors[0]
        self._list_hits()

    def _engine_of(self, found: Candidate) -> type[Engine]:
        """One in a user's file cannot be found by its name."""
        given = self._settings.engine
        is_own = isinstance(given, type) or str(given).lower().endswith(".py")
        return engine_class(given if given and is_own else found.engine)

    def _target(self, engine: type[Engine]) -> Target | None:
        source, per_frame = self._settings.target, self._settings.per_frame or 1
        return None if source is None else Target(source, engine, per_frame, self._keywords["threads"])

    def _list_hits(self) -> bool:
        due = [each for each in self._trackers if each.target and each.target.needs_listing and not each.is_lost]
        for each in due:
            assert each.target
            each.target.list_hits(each.rng, each.spot, self._watcher)
        return bool(due)

    def _spot(self) -> Spot | None:
        return self._trackers[0].spot if self._trackers else None

    def _update(self, number: int, before: Spot | None, frame: int | None = None) -> Update:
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
        self._last = self._with_target(update)
        return self._last

    def _with_target(self, update: Update) -> Update:
        waits = {each.target.wait(each.rng, each.spot) for each in self._trackers if each.target}
        wait, per_frame = waits.pop() if len(waits) == 1 else Wait(None), self._settings.per_frame
        frames = wait.draws // per_frame if per_frame and wait.draws is not None else None
        advice = ["The engines that still fit disagree about the target."] if waits else []
        return replace(update, target=wait.draws, target_frames=frames, target_beyond=wait.beyond, advice=advice)


def _is_hopeless(answer: Answer) -> bool:
    is_spent = answer.status == "none" or (answer.status == "unfinished" and answer.evidence_bits > HOPELESS_BITS)
    return is_spent and not answer.more_rolls
