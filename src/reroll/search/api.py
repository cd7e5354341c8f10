"""The function `search`: it checks its options, and runs a goal over a domain until there is a result.

`search` goes through these steps. `domain` and `goals` define their terms.

1. `Request` turns the arguments into a filter.
2. A search by `families` leaves here, and calls `search` again for each of its turns.
3. The domain is made, and the checkpoint, the file of hits and the hardware are opened.
4. An *attempt* runs one goal over one domain, and `_result` turns however that ended into a result.

Three errors start a new attempt, which discards the earlier hits:

    Disagreement    a kernel was wrong               a lower tier, by `run_with_restarts`
    UnknownSeed     the filter asked for its seed    every seed in place of seed classes, likewise
    KeepsState      the filter changes shared data   plain Python, one seed after another, at the end of `search`

A new option that changes which hits are found must also go in `goal_identity`, so that a checkpoint knows of it. It
must either be passed on in `search_whole`, or be refused with families. `explanation.explain` repeats the options that
shape the filter.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from reroll.engines import EngineLike
from reroll.errors import RerollError, UnknownSeed
from reroll.files.inputs import Inputs, recording
from reroll.kinds import checks_kinds
from reroll.options import option
from reroll.progress import Watcher
from reroll.search.details import Describer
from reroll.search.domain import Draws, SearchDomain, Where, domains, earlier_hits
from reroll.search.families import are_worth_it, search_families
from reroll.search.goals import FirstHits, SearchGoal, Setup
from reroll.search.identity import Identity
from reroll.search.ranking import Ranking
from reroll.search.request import Loaded, Request
from reroll.search.restarts import run_with_restarts
from reroll.search.result import MAX_LISTED, SearchResult, SearchStopped, counts_as_compiled
from reroll.search.storage.hit_lists import Hit
from reroll.search.storage.progress_store import ProgressStore
from reroll.solve import checked_method
from reroll.sweep import Disagreement, Filter, FilterLike, Grid, KeepsState, Threads, Tier, open_hardware
from reroll.wishes import Kit

MAX_RANKED = 100_000  # plain Python confirms and scores every point that is ever among the best, so more are too slow


@checks_kinds
def search(
    engine: EngineLike | Kit,
    keep: FilterLike | None = None,
    where: Where = None,
    *,
    want: Sequence[str] | str = (),
    settings: Mapping[str, Any] | None = None,
    among: Sequence[Hit] | str | Path | None = None,
    limit: int | None = None,
    listed: int = MAX_LISTED,
    top: int | None = None,
    estimate: bool = False,
    score: Callable[..., Any] | None = None,
    describe: Callable[..., Any] | None = None,
    skip_errors: bool = False,
    method: str = "auto",
    families: bool = False,
    output: str | Path | None = None,
    checkpoint: str | Path | None = None,
    threads: int | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    call: str | None = None,
    column: str | None = None,
    watcher: Watcher | None = None,
) -> SearchResult:
    """Find where `keep` holds: a function of a generator, a file's path, or a list of rolls lines.

    With a kit in place of the engine, `want` has wishes, and so may `keep`. With an engine it has lines of rolls.
    `settings` are the kit's, or keyword parameters of the functions. `where` is a range of seeds, `TextSeeds`, `Draws`
    or a `Grid`, and `among` narrows it to an earlier search's hits. With `families`, the low bits of a kit's seeds are
    searched first, and `where` is a range of those.

    It stops after `limit` hits. The first `listed` hits are listed and the rest only counted. With `top`, that many of
    the best by `score` are listed. Without `score`, a function `keep` gives the score itself.

    On Ctrl-C it returns what it has, with `interrupted` set. If it fails on its way, it raises `SearchStopped`.
    """
    request = Request(engine, keep, where, want, settings, among)
    given_seeds = where
    where = request.where  # with a kit's defaults filled in
    engine_class = request.engine
    watcher = watcher or Watcher()
    wanted_method = checked_method(method)
    _check(limit, top, estimate, output, checkpoint)
    if score and not (top and (callable(keep) or request.kit)):
        raise RerollError(f"{option('score')} goes with {option('top')}, and with a function to keep seeds by.")

    def load() -> Loaded:
        """Read the filter afresh, which runs its file again."""
        fresh = request.load(bool(top), call, column, watcher.note, score=score, describe=describe)
        return fresh._replace(keep=replace(fresh.keep, passes_errors=skip_errors))

    asked = load()
    needs_one_range = bool(among is not None or top or estimate or skip_errors or output or checkpoint)
    if families and needs_one_range:
        others = ", ".join(map(option, ("among", "top", "estimate", "skip-errors", "output", "checkpoint")))
        raise RerollError(f"{option('families')} is a series of searches, so it takes none of {others}.")
    if families or (given_seeds is None and not needs_one_range and are_worth_it(asked.hunt)):
        machines: dict[str, Any] = {"threads": threads, "cluster": cluster, "device": device}
        search_low = partial(search, "none", method=method, **machines)
        search_whole = partial(search, engine, keep, want=want, settings=settings, describe=describe, **machines)
        return search_families(asked.hunt, given_seeds, search_low, search_whole, limit, listed, watcher)
    loaded = asked.keep
    describer = Describer(asked.describe, watcher) if asked.describe else None
    among = earlier_hits(among, where, watcher.note)
    fallbacks = domains(engine_class, loaded, where, among, bool(top))
    domain = next(fallbacks)
    saved = None
    with ExitStack() as stack:
        if checkpoint is not None and not estimate:
            stack.enter_context(recording(Inputs()))  # the checkpoint lists the files that the filter reads
            # A checkpoint stores this list, so a new entry must be left out at its default, or old files are refused.
            goal_identity = [limit, listed, top, output is not None, *(["skips errors"] if skip_errors else [])]
            home = Path(keep).resolve().parent if isinstance(keep, str | Path) else Path.cwd().resolve()
            identity = Identity(engine_class, loaded, asked.identity, where, among, bool(top), goal_identity, home)
            saved = identity.checkpoint(checkpoint, watcher)
        hardware = stack.enter_context(closing(open_hardware(threads, cluster, device)))
        store = stack.enter_context(closing(ProgressStore(saved, None if estimate else output)))
        # If the run that wrote the checkpoint had fallen back on every seed, this one must too.
        if domain.is_classes and store.tally.done and not store.tally.is_classes:
            domain = next(fallbacks)
        told: list[Hit] = []  # the hits that the watcher has had, in any attempt
        is_afresh = False

        def attempt(domain: SearchDomain) -> SearchResult:
            nonlocal is_afresh
            runner = hardware if domain.tier > Tier.IN_ORDER else Threads(1)
            setup = Setup(domain, runner, store, watcher, wanted_method, describer)
            store.begin(domain.is_classes, domain.space.size, is_afresh)
            is_afresh = True  # any further attempt must discard this one's hits
            goal = Ranking(setup, top) if top else FirstHits(setup, limit, listed, estimate, told)
            return _result(goal, SearchResult(request.name), where)

        try:
            note = "The filter asks the generator for its seed, so every seed is searched."
            return run_with_restarts(attempt, domain, fallbacks, watcher, note)
        except KeepsState as change:  # start again with an unchanged filter, and take every seed in turn
            if estimate:
                raise
            fresh = _unchanged(loaded, lambda: load().keep)
            *_, every_point = domains(engine_class, fresh, where, among, bool(top))
            watcher.note(f"{change} As it is, plain Python must take each seed in turn, on one core.")
        is_afresh = True  # a checkpoint's hits may come from kernels
        return attempt(replace(every_point, tier=Tier.IN_ORDER))


def _unchanged(loaded: Filter, load: Callable[[], Filter]) -> Filter:
    """The filter as it was before it ran on any seed. If it has changed its own data, `load` reads it afresh."""
    if loaded.shared is None:
        return loaded
    loaded.shared.clear_caches()
    if not loaded.shared.has_changed():
        return loaded
    fresh = load()
    if fresh.shared and fresh.shared.digest == loaded.shared.digest:
        return fresh
    raise RerollError(
        "The filter changes something that all seeds share, and trial runs have changed that already, so there is "
        "no result. Make it inside the filter, or give the filter as a file."
    )


def _check(
    limit: int | None, top: int | None, estimate: bool, output: str | Path | None, checkpoint: str | Path | None
) -> None:
    if limit is not None and not 1 <= limit <= MAX_LISTED:
        raise RerollError(f"The limit must be from 1 to {MAX_LISTED:,}.")
    if top is not None and not 1 <= top <= MAX_RANKED:
        raise RerollError(f"{option('top')} must be from 1 to {MAX_RANKED:,}.")
    if top and (limit or estimate):
        raise RerollError(
            f"{option('top')} goes through the whole range, so it takes no {option('limit')} or {option('estimate')}."
        )
    if output and checkpoint and Path(output).resolve() == Path(checkpoint).resolve():
        raise RerollError(f"{option('output')} and {option('checkpoint')} need a file each.")


def _result(goal: SearchGoal, result: SearchResult, where: Where) -> SearchResult:
    """Run the goal, save its progress and fill in the result, however the run ends.

    An error is raised as `SearchStopped`, with that result. Those that call for a restart are passed on as they are.
    """
    store = goal.store
    failure = None  # the first error; the later steps still run, so that no hit is lost
    try:
        goal.run()
    except KeyboardInterrupt:
        result.interrupted = True
    except (UnknownSeed, Disagreement, KeepsState):
        raise
    except RerollError as error:
        failure = error
    try:
        store.save()
    except RerollError as error:
        failure = failure or error
    hits: list[Any] = goal.finish(result)
    try:
        if result.scores is not None:
            store.write_ranking(hits)
    except RerollError as error:
        failure = failure or error
    result.count = store.tally.count
    result.searched = store.tally.done
    result.undecided = goal.undecided
    result.seconds = goal.seconds
    result.classes = goal.domain.is_classes
    is_outlined = goal.domain.keep.outline is not None  # then Python decides each hit by design
    result.compiled = goal.tier > Tier.PYTHON and (is_outlined or counts_as_compiled(goal.undecided, goal.searched))
    result.exhaustive = goal.domain.is_everything and result.searched == goal.domain.space.size
    result.method = goal.method
    if goal.domain.keep.passes_errors:
        result.skipped = list(map(goal.domain.hit, store.tally.first_skipped))
        result.skipped_count = store.tally.skipped
        result.exhaustive = result.exhaustive and not result.skipped
    if isinstance(where, Draws):
        result.draws, result.frames = hits, list(map(where.frame_of, hits))
        result.waits = [frame / where.fps for frame in result.frames] if where.fps else None
    elif isinstance(where, Grid):
        result.points = hits
    else:
        result.seeds = hits
    if failure:
        raise SearchStopped(str(failure), result) from failure
    return result
