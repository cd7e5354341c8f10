"""Decides by experiment whether a program is reproducible: pin every source of chance, and free one at a time.

A *source* is something that may differ between runs, such as the clock. A run gives each source a *variant*: 0 pins it,
and another number frees it in a repeatable way. The experiment has three steps.

- Compare one *pinned* run with several in which every source is freed.
- If one differs, free each source alone, to find the source to blame.
- Free that source at fewer and fewer sites, by bisection, to find the *origin*: the line to change.

If no run differs, the `_doubt_about_*` methods look for reasons why that proves nothing, and the verdict is "not
known".

The clock needs more care, since a program may print how long it took, which is no difference in the game. `times`
judges whether a number that differs is such a duration, and its `Fit` is UNSURE if a small score could have matched by
chance. So the last freed run of a program that reads the clock twice has a *fast clock*, under which a true duration
must grow. Draws that differ and change nothing are *harmless*; see `comparing`.

Each runtime lists its own sources, as `runtimes.base.Source`. A new one needs no change here, unless it must be treated
as specially as "clock" is.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from reroll import files
from reroll.cores import usable_cores
from reroll.errors import RerollError
from reroll.options import option
from reroll.progress import Watcher
from reroll.trace import launch
from reroll.trace.comparing import Comparison, Leeway, compare
from reroll.trace.diff import Difference
from reroll.trace.runner import Request, Runner
from reroll.trace.runs import LeftOut, Run
from reroll.trace.runtimes.base import OTHER_SEEDS, Source
from reroll.trace.shown import Shown
from reroll.trace.times import Fit

MAX_RUNS = 100
MAX_INPUT_BYTES = 64 * 2**20
FAST_CLOCK = 999  # a variant so fast that each duration has several digits, and each count of time-outs is at its most
GENEROUS_SECONDS = 10  # a limit of this length guards against a hang
MAX_SITES_NAMED = 4  # in a sentence about where the clock is read
_INTERRUPTED = "The runs agreed until they were interrupted."
_COUNT_STEPS = "If the clock decides a result, use a fixed seed, and count steps in place of time."
_WORKERS = (
    "Tasks are shared out among workers by chance, and each draws from its worker's generator. "
    "Seed a generator for each task."
)


@dataclass
class Verdict:
    reproducible: bool | None  # None if that is not known
    difference: Difference
    origin: str | None = None  # the `file:line` to change
    runs: int = 0
    hash_seeds: list[int] = field(default_factory=list)  # of the runs, if they are Python's
    variable: None = None  # release 0.1.0 named a variable where there is now an origin


def check(
    command: Sequence[str],
    runs: int = 4,
    jobs: int | None = None,
    ignore_streams: Collection[str] = (),
    *,
    input: str | Path | None = None,
    seconds: float | None = None,
    generators: Sequence[str] = (),
    ignore_lines: Collection[str] = (),
    ignore_files: Collection[str] = (),
    allow_writes: bool = False,
    watcher: Watcher | None = None,
) -> Verdict:
    """Run a program `runs` times, and further times to find the cause of a difference.

    Each run reads the file `input`, and is stopped after `seconds`. If `input` is "-", each run gets a copy of this
    process's standard input. On Ctrl-C it judges what it has.
    """
    if not 2 <= runs <= MAX_RUNS or (jobs is not None and jobs < 1):
        raise RerollError(f"{option('runs')} must be from 2 to {MAX_RUNS}, and {option('jobs')} at least 1.")
    if seconds is not None and not seconds > 0:
        raise RerollError(f"{option('seconds')} must be above 0.")
    for name, texts in (("ignore-line", ignore_lines), ("ignore-file", ignore_files)):
        if isinstance(texts, str) or not all(text.strip(" ./") for text in texts):
            raise RerollError(f"{option(name)} takes a list of texts, and an empty one would leave everything out.")
    given = b"" if input is None else files.read_limited(input, MAX_INPUT_BYTES)
    left_out = LeftOut(tuple(ignore_streams), tuple(ignore_lines), tuple(ignore_files))
    request = Request(jobs or usable_cores(), seconds or math.inf, given, tuple(generators), left_out, allow_writes)
    with launch.prepared(command) as runtime, Runner(runtime, request, watcher or Watcher()) as runner:
        verdict = _Experiment(runner).verdict(runs)
    variants = [run.variants for run in runner.made]
    return replace(verdict, runs=len(variants), hash_seeds=[1 + each["hash"] for each in variants if "hash" in each])


class _Experiment:
    """One check of a program. Every run is compared with `pinned`, which `_search` sets first.

    After Ctrl-C, `runner.make` gives fewer runs than were asked for, or none, and a missing run looks like one that
    agreed. So look at `runner.is_interrupted` before concluding anything from agreement.
    """

    pinned: Run

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.ignored = runner.request.left_out.streams
        self.sources = runner.runtime.sources
        self.agreeing: list[Comparison] = []  # of the pinned run with those that played the same game
        self.found: Verdict | None = None  # the verdict to give if the search for the cause is interrupted
        self.fast_clock_run: Run | None = None  # It is set only if that run differs from the pinned one.
        self.with_errors = False  # whether standard error is the program's output
        self.has_repeated = False  # whether a run made to explain a difference has agreed with the pinned one

    def verdict(self, runs: int) -> Verdict:
        try:
            return self._search(runs)
        except KeyboardInterrupt:  # between two runs
            return self.found or _not_known("It was interrupted before the runs were compared.")

    def _all_freed(self, number: int) -> dict[str, int]:
        return {source.name: number for source in self.sources}

    def _search(self, runs: int) -> Verdict:
        """Make the pinned run and the freed ones, until one differs or all that are planned agree."""
        if not (first := self.runner.make({}, self._all_freed(1))):
            return self._without_difference()
        self.pinned, *others = first
        if not self.runner.is_interrupted and any(run.has_draws for run in first):
            self._check_ignored(first)
        # The pinned run counts among `runs`, and at least two freed ones are made.
        last = max(runs - 1, 2)
        planned = [self._all_freed(number) for number in range(2, last + 1)]
        on_suspicion = [self._all_freed(last + 1)]  # one more run, which is made only if draws differ harmlessly
        if len(self.pinned.readings) > 1:  # it may measure how long something takes
            planned[-1]["clock"] = FAST_CLOCK
        while others:  # `others` are made and not yet compared, and `planned` are still to be made.
            for other in others:
                comparison = self._compared(other)
                if _has_fast_clock(other) and (comparison.difference or self._has_stood_still(other, comparison)):
                    # Another source may be the cause, so the run is repeated with a clock of the usual speed.
                    planned.append(self._all_freed(last))
                    self.fast_clock_run = other
                    continue
                if comparison.difference:
                    return self._explain(other, comparison.difference)
                self.agreeing.append(comparison)
                if comparison.harmless:  # some draws differ, and seem to change nothing
                    planned += on_suspicion
                    on_suspicion = []
                is_first_unsure = _is_unsure(comparison) and not any(map(_is_unsure, self.agreeing[:-1]))
                if is_first_unsure:
                    planned += self._without_clock(other)
            batch, planned = planned[: self.runner.jobs], planned[self.runner.jobs :]
            others = self.runner.make(*batch)
        return self._by_standard_error() or self._without_difference()

    def _has_stood_still(self, run: Run, comparison: Comparison) -> bool:
        """Whether a number that seemed a duration is none, since the fast clock has left it as it was."""
        unsure = (place for each in self.agreeing for place, fit in each.times.items() if fit is Fit.UNSURE)
        return not run.was_stopped and any(comparison.times.get(place, Fit.DATES) is Fit.DATES for place in unsure)

    def _without_clock(self, run: Run) -> list[dict[str, int]]:
        """Return the variants that repeat the run with the clock pinned, if it used any other source.

        That source may have given what seemed a time.
        """
        variants = run.variants | {"clock": 0}
        return [variants] if any(variants[name] for name in run.sites if name in variants) else []

    def _by_standard_error(self) -> Verdict | None:
        """Judge a program that shows nothing else by its standard error, where `logging` writes.

        That counts only if a second pinned run repeats it.
        """
        if self.pinned.shows_anything:
            return None
        runs = (run for run in self.runner.made if run is not self.fast_clock_run)
        other = next((run for run in runs if Shown(self.pinned, run).errors()), None)
        if other is None or any(Shown(self.pinned, again).errors() for again in self.runner.make({})):
            return None
        self.with_errors = self.has_repeated = True
        difference = self._compared(other).difference
        return self._explain(other, difference) if difference else None

    def _check_ignored(self, runs: list[Run]) -> None:
        for name in self.ignored:
            if not any(log.has_stream(name) for run in runs for log in (run.log, *run.children)):
                raise RerollError(f'The program has no stream "{name}". `reroll trace show` lists them.')

    def _freed_sources(self, run: Run) -> list[Source]:
        return [source for source in self.sources if run.variants[source.name]]

    def _compared(self, run: Run, **leeway: bool) -> Comparison:
        """Compare a run with the pinned one. The keywords are further fields of `Leeway`."""
        has_other_rate = any(source.is_frame_rate for source in self._freed_sources(run))
        # A long duration may take another form, so those that the usual clocks have shown are not judged again.
        earlier = self.agreeing if _has_fast_clock(run) else []
        durations = {place for each in earlier for place, fit in each.times.items() if fit is Fit.SURE}
        allowed = Leeway(
            self.ignored, in_errors=not self.with_errors, in_frames=has_other_rate, in_lines=durations, **leeway
        )
        return compare(self.pinned, run, allowed)

    def _difference_with(
        self, variants: dict[str, int], only: Sequence[str] | None = None, **leeway: bool
    ) -> Difference | None:
        """Make one run, freed `only` at these sites if they are given, and return how it differs from the pinned.

        If it does differ, that run is `runner.made[-1]` until the next one is made.
        """
        differences = (self._compared(run, **leeway).difference for run in self.runner.make(variants, only=only))
        difference = next(differences, None)
        self.has_repeated |= difference is None
        return difference

    # The runs differ.

    def _explain(self, other: Run, difference: Difference) -> Verdict:
        """Find the source and the line that make `other` differ from the pinned run.

        Blaming a source is sound only if pinned runs agree with each other, so some run must first repeat the pinned
        one. A *thrifty* runtime pins only some sources at first, and the rest after `look_closer`.
        """
        self.found = self._doubt_about_time(other) or Verdict(False, difference)
        runtime, variants = self.runner.runtime, other.variants
        used = other.sites.keys() | self.pinned.sites.keys()
        suspects = sorted(self._freed_sources(other), key=lambda each: each.name not in used)  # used ones first
        likely = [source for source in suspects if source.name in used or not runtime.is_thrifty]

        between_pinned = None  # how two pinned runs differ, if they do
        if self.pinned.children:  # It tries twice, since workers may happen to share their tasks out in the same way.
            between_pinned = self._difference_with({}) or self._difference_with({})
        verdict = None if between_pinned else self._find_culprit(likely, variants)
        if not (between_pinned or self.has_repeated):  # No run has agreed yet, so they may part whatever is freed.
            between_pinned = self._difference_with({})
            if between_pinned:
                verdict = None

        is_settled = verdict and (verdict.origin or verdict.reproducible is None)
        if runtime.is_thrifty and not is_settled:
            if runtime.look_closer():  # It now pins more, so begin again with a new pinned run.
                self.pinned = next(iter(self.runner.make({})), self.pinned)
                self.has_repeated = False
                return self._explain(other, difference)
            if not (verdict or between_pinned):
                verdict = self._find_culprit(suspects[len(likely) :], variants)
        if between_pinned:
            return self._beyond_pinning(between_pinned)
        if self.runner.is_interrupted:
            difference.notes.append(f"It was interrupted before it found the line to change. Give {option('seconds')}.")
        return verdict or self.found

    def _beyond_pinning(self, difference: Difference) -> Verdict:
        """The verdict on runs that part although every source is pinned."""
        if self.pinned.children and difference.cause != "threads":
            difference = replace(difference, cause="workers", explanation=_WORKERS)
        elif difference.cause == "output" and self.runner.made[-1].status == self.pinned.status:
            is_in_a_file = not (Shown(self.pinned, self.runner.made[-1]).printed() or self.with_errors)
            if is_in_a_file or not self.runner.runtime.pins_clock:
                doubt = "That may be only a time or an id, from somewhere that Reroll cannot hold still."
                return _not_known(f"{difference.explanation} {doubt}", _how_to_leave_out())
        difference.notes.append(
            "The runs part even with every source of chance that Reroll knows held still. Look for threads, an event "
            "loop's own clock, or a compiled library with a generator of its own."
        )
        return Verdict(False, difference)

    def _doubt_about_time(self, run: Run) -> Verdict | None:
        """Return "not known" if the run has another clock and differs in its output alone.

        That output may be a time in a form that Reroll does not know.
        """
        timed = [each for each in self._freed_sources(run) if each.may_be_printed or each.is_frame_rate]
        is_read = "clock" in run.sites or any(each.may_be_printed and each.name in run.sites for each in timed)
        if not (timed and is_read):
            return None
        if self._compared(run, in_output=True).difference:  # The draws differ too, so the clock has changed the game.
            return None
        outputs = Shown(self.pinned, run)
        sites = [site for name in ("clock", *(each.name for each in timed)) for site in run.sites.get(name, []) if site]
        named = list(dict.fromkeys(sites))[:MAX_SITES_NAMED]
        read = f", which is read at {', '.join(named)}" if named else ""
        doubt = f"With another clock{read}, {outputs.anything() or outputs.errors()}."
        return _not_known(f"{doubt} That is no time in a form that Reroll knows.", _COUNT_STEPS, _how_to_leave_out())

    def _find_culprit(self, sources: list[Source], variants: dict[str, int]) -> Verdict | None:
        """Return the verdict that blames the first of these sources to change the game when it alone is freed."""
        for source in sources:
            alone = {source.name: variants[source.name]}
            if found := self._difference_with(alone):
                if doubt := self._doubt_about_time(self.runner.made[-1]):
                    return doubt
                origin = self._find_origin(source, alone, self.runner.made[-1])
                place = f"{origin}: " if origin else ""
                explained = replace(found, cause=source.cause, explanation=f"{place}{source.explanation} {source.cure}")
                # Its first sentence says where the runs part. The rest is advice for when the source is not known.
                explained.notes.insert(0, re.split(r"(?<=\.) (?=[A-Z])", found.explanation)[0])
                return Verdict(False, explained, origin)
        return None

    def _find_origin(self, source: Source, variants: dict[str, int], run: Run) -> str | None:
        """The first site that changes the game when the source is freed there and at those before it.

        The bisection assumes that freeing more sites never brings the pinned game back. Each step costs a run.
        Where the draws change what the program shows, a site that changes only its own draws is not to blame.
        """
        sites = run.sites.get(source.name, [])
        is_shown = self._compared(run, in_unshown_draws=True).difference is not None

        @cache
        def changes_game(at: int) -> bool:
            freed = sites[: at + 1]
            found = self._difference_with(variants, freed, in_output=source.may_be_printed, in_unshown_draws=is_shown)
            return found is not None

        if not sites:
            return None
        if source.cause == "unseeded" and changes_game(0):  # it usually is, and a game may have many such sites
            at = 0
        else:
            # The last site is not tried here. It is the answer if no earlier one is, and is confirmed below.
            at = bisect_left(range(len(sites) - 1), True, key=changes_game)
        if not changes_game(at):
            # A generator that is freed at some sites alone gives other values, which may miss a rare event. Then the
            # place to seed it will do. Any other source also acts where the tracer cannot see it.
            if source.cause != "unseeded":
                return None
            at = 0
        return None if self.runner.is_interrupted else sites[at] or None

    # The runs agree.

    def _without_difference(self) -> Verdict:
        runs, notes = [run for run in self.runner.made if run is not self.fast_clock_run], []
        if doubt := self._doubt_about_endings(runs) or self._doubt_about_speed():
            return doubt
        if not any(run.has_draws for run in runs):
            unseen = f"The program made no draw that Reroll can see. {self.runner.runtime.unhooked}"
            raise RerollError(f"{unseen} If it reads input, give {option('input')}.")
        if doubt := self._doubt_about_unseeded_draws():
            return doubt
        if self.runner.is_interrupted:
            return _not_known(_INTERRUPTED)
        if self.fast_clock_run:
            notes.append(f"With a far faster clock it fails, as on a time limit: {self.fast_clock_run.last_words}")
        if self.pinned.was_stopped:
            notes.append("The runs were stopped, so their draws and output are compared as far as all of them got.")
        if errors := next(filter(None, (Shown(self.pinned, run).errors() for run in runs)), None):
            notes.append(f"Standard error is not held against it, though {errors}.")
        if harmless := next((each.harmless for each in self.agreeing if each.harmless), None):
            kind = "An unseeded draw" if harmless.cause in ("unseeded", "seed") else "A varying number of draws"
            notes.append(f"{kind}{_at(harmless)} changed nothing in {len(runs)} runs.")
        return Verdict(True, Difference(notes=notes))

    def _doubt_about_endings(self, runs: list[Run]) -> Verdict | None:
        """Return "not known" if the runs are too few, all failed, or did not all get to their end."""
        if len(runs) < 2:
            return _not_known("It was stopped before there were two runs to compare.")
        if all(run.status for run in runs):
            if not any(run.has_draws for run in runs):
                raise self.pinned.failure()
            failure = f"Every run failed with status {runs[0].status}: {runs[0].last_words or 'it gave no reason'}"
            return _not_known(failure, f"If it reads input, give {option('input')}.")
        if self.runner.is_interrupted:
            return _not_known(_INTERRUPTED)
        ended = [run for run in runs if not run.was_stopped]
        if 0 < len(ended) < len(runs):
            run = max(ended, key=lambda each: bool(each.status))
            ending = f"failed with status {run.status} ({run.last_words})" if run.status else "ended"
            doubt = f"One run {ending}, and another was stopped before it got further."
            return _not_known(doubt, f"Give more {option('seconds')}.")
        return None

    def _doubt_about_speed(self) -> Verdict | None:
        """Return "not known" if the run with the far faster clock differed.

        That run reveals a bonus for speed, and a score that has fitted a duration by chance. It is excused if it only
        ran into a generous time limit, which says nothing about the game.
        """
        is_unsure = any(map(_is_unsure, self.agreeing))
        if self.fast_clock_run is None or (_has_timed_out(self.fast_clock_run) and not is_unsure):
            return None
        doubt = "A small number in the output changes with the clock, and is no duration."
        if difference := self._compared(self.fast_clock_run).difference:
            doubt = f"With a far faster clock, as on a slow machine, the runs part. {difference.explanation}"
        return _not_known(doubt, _COUNT_STEPS, _how_to_leave_out())

    def _doubt_about_unseeded_draws(self) -> Verdict | None:
        """Return "not known" if unseeded draws differ, and the output would not show it if they mattered.

        Equal output vouches for such draws only if it shows the game. The test of that is a run with other seeds.
        """
        harmless = next((each.harmless for each in self.agreeing if not each.is_throwaway), None)
        if harmless is None:
            return None
        for run in self.runner.make({OTHER_SEEDS: 1}):
            if Shown(self.pinned, run).anything():
                return None
        return _not_known(
            f"The draws{_at(harmless)} have no fixed seed, and nothing that the program prints or writes shows what "
            "chance has decided.",
            f"Seed them, or print the score or the map. If they are cosmetic, add {option('ignore-stream')} "
            f'"{harmless.stream}".',
        )


def _has_timed_out(run: Run) -> bool:
    """Whether the run failed after it had watched the clock for a long time, at the site of its last reading."""
    if not (run.status and run.readings):
        return False
    last = run.readings[-1]
    first = next(each for each in run.readings if each.site == last.site)
    return last.seconds - first.seconds >= GENEROUS_SECONDS


def _is_unsure(comparison: Comparison) -> bool:
    return Fit.UNSURE in comparison.times.values()


def _has_fast_clock(run: Run) -> bool:
    return run.variants.get("clock") == FAST_CLOCK


def _not_known(explanation: str, *notes: str) -> Verdict:
    return Verdict(None, Difference(explanation=explanation, notes=list(notes)))


def _how_to_leave_out() -> str:
    return (
        f"If it is no part of the game, leave it out with {option('ignore-line')} and some words of that line, "
        f"or with {option('ignore-file')}."
    )


def _at(difference: Difference) -> str:
    site = next((side.site for side in (difference.left, difference.right) if side and side.site), None)
    return f" at {site}" if site else ""
