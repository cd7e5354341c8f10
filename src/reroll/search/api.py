"""The function `search`: it checks its options, and runs a goal over a domain until there is a result."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from reroll import engines
from reroll.engines import Engine, EngineLike, engine_class
from reroll.errors import RerollError, UnknownSeed
from reroll.options import option
from reroll.progress import Watcher
from reroll.search.domain import Draws, Where, domains, earlier_hits
from reroll.search.goals import FirstHits, SearchGoal
from reroll.search.ranking import Ranking
from reroll.search.result import SearchResult, SearchStopped
from reroll.search.storage.checkpoint import Checkpoint
from reroll.search.storage.hit_lists import Hit
from reroll.search.storage.progress_store import ProgressStore
from reroll.sweep.checking import Disagreement, lower_tier
from reroll.sweep.filters import Filter, FilterLike, load_filter
from reroll.sweep.fingerprint import fingerprint
from reroll.sweep.hardware.choice import open_hardware
from reroll.sweep.hardware.threads import Threads
from reroll.sweep.program import Tier
from reroll.sweep.shared_state import KeepsState
from reroll.sweep.spaces.texts import TextSeeds
from reroll.sweep.sweep import Sweep

MAX_LISTED = 1_000_000
MAX_RANKED = 100_000
FEW = 0.05  # of the points; a search in which plain Python decides more does not count as compiled


def search(
    engine: EngineLike,
    keep: FilterLike,
    where: Where = None,
    *,
    among: Sequence[Hit] | str | Path | None = None,
    limit: int | None = None,
    listed: int = MAX_LISTED,
    top: int | None = None,
    estimate: bool = False,
    output: str | Path | None = None,
    checkpoint: str | Path | None = None,
    threads: int | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    call: str | None = None,
    column: str | None = None,
    watcher: Watcher | None = None,
) -> SearchResult:
    """Where `keep` holds: a function of a generator, a file's path, or a list of rolls lines.

    `where` is a range of seeds, `TextSeeds` or `Draws`, and `among` narrows it to an earlier search's hits.
    It stops after `limit` hits. The first `listed` hits are listed and the rest only counted.
    With `top`, `keep` gives a score, and that many of the best are listed.
    On Ctrl-C it returns what it has, with `interrupted` set. If it fails on its way, it raises `SearchStopped`.
    """
    cls, watcher = engine_class(engine), watcher or Watcher()
    _check(limit, top, estimate, output, checkpoint)
    loaded = load_filter(keep, bool(top), cls, call, column, watcher.note)
    among = earlier_hits(among, where, watcher.note)
    candidates = domains(cls, loaded, where, among, bool(top))
    domain, saved = next(candidates), None
    if checkpoint is not None and not estimate:
        identity = {
            "engine": fingerprint(cls),
            "range": [*_range_identity(cls, where), among and fingerprint(sorted(set(among)))],
            "goal": [limit, listed, top, output is not None],
            "filter": fingerprint(loaded.written or loaded.function),
            "behaviour": Sweep(domain.space, domain.keep, watcher, tier=Tier.PYTHON).behaviour(),
        }
        saved = Checkpoint(checkpoint, identity)
    with (
        closing(open_hardware(threads, cluster, device)) as hardware,
        closing(ProgressStore(saved, None if estimate else output)) as store,
    ):
        if domain.is_classes and store.tally.done and not store.tally.is_classes:
            domain = next(candidates)
        told: list[Hit] = []
        is_afresh = False
        while True:
            shared = domain, hardware if domain.tier > Tier.IN_ORDER else Threads(1), store, watcher
            store.begin(domain.is_classes, domain.space.size, is_afresh)
            goal = (
                Ranking(*shared, top=top)
                if top
                else FirstHits(*shared, limit=limit, listed=listed, only_estimates=estimate, told=told)
            )
            is_afresh = True
            try:
                return _result(goal, SearchResult(cls.name), where)
            except UnknownSeed:
                if not domain.is_classes:
                    raise
                watcher.note("The filter asks the generator for its seed, so every seed is searched.")
                domain = replace(next(candidates), tier=domain.tier)
            except Disagreement as difference:
                domain = replace(domain, tier=lower_tier(difference, watcher))
            except KeepsState as change:
                if estimate:
                    raise
                fresh = _unchanged(loaded, partial(load_filter, keep, bool(top), cls, call, column, watcher.note))
                domain = replace(list(domains(cls, fresh, where, among, bool(top)))[-1], tier=Tier.IN_ORDER)
                watcher.note(f"{change} As it is, plain Python must take each seed in turn, on one core.")


def _unchanged(loaded: Filter, load: Callable[[], Filter]) -> Filter:
    """The filter as it was before it ran on any seed."""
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
        "no result. Make it inside the filter, or give the filter as one file."
    )


def _check(limit: int | None, top: int | None, estimate: bool, output: Any, checkpoint: Any) -> None:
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


def _range_identity(engine: type[Engine], where: Where) -> list[Any]:
    if isinstance(where, Draws):
        origin, positions = engines.engine(engine, where.seed, where.state), where.reachable
        return ["draws", origin.save(), where.seed, positions[0], positions[-1], where.per_frame, where.window]
    if isinstance(where, TextSeeds):
        return ["text", where.pattern, where.characters]
    return ["seeds", *((where[0], where[-1]) if where else ())]


def _result(goal: SearchGoal, result: SearchResult, where: Where) -> SearchResult:
    store, failure = goal.store, None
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
    result.count, result.searched = store.tally.count, store.tally.done
    result.undecided, result.seconds, result.classes = goal.undecided, goal.seconds, goal.domain.is_classes
    is_outlined = goal.domain.keep.outline is not None  # then Python decides each hit
    result.compiled = goal.tier > Tier.PYTHON and (is_outlined or goal.undecided <= FEW * goal.searched + 1)
    result.exhaustive = goal.domain.is_everything and result.searched == goal.domain.space.size
    if isinstance(where, Draws):
        result.draws, result.frames = hits, [position // where.per_frame for position in hits]
        result.waits = [frame / where.fps for frame in result.frames] if where.fps else None
    else:
        result.seeds = hits
    if failure:
        raise SearchStopped(str(failure), result) from failure
    return result
