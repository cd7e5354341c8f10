"""`search` itself: from what the user gives to a hunt and its result."""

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
from reroll.search.checking import Disagreement, lower_tier
from reroll.search.checkpoint import Checkpoint
from reroll.search.filters import Filter, FilterLike, load_filter
from reroll.search.fingerprint import fingerprint
from reroll.search.grounds import Draws, Where, earlier_hits, grounds
from reroll.search.hardware import open_hardware
from reroll.search.hit_lists import Hit
from reroll.search.hunts import FirstHits, Hunt
from reroll.search.ledger import Ledger
from reroll.search.program import Tier
from reroll.search.ranking import Ranking
from reroll.search.result import SearchResult, SearchStopped
from reroll.search.sharing import KeepsState
from reroll.search.sweep import Sweep
from reroll.search.texts import TextSeeds
from reroll.search.threads import Threads
from reroll.search.watching import Watcher

MOST_LISTED = 1_000_000
MOST_RANKED = 100_000
FEW = 0.05  # of the points; a search in which plain Python decides more does not count as compiled


def search(
    engine: EngineLike,
    keep: FilterLike,
    where: Where = None,
    *,
    among: Sequence[Hit] | str | Path | None = None,
    limit: int | None = None,
    listed: int = MOST_LISTED,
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
    wanted = load_filter(keep, bool(top), cls, call, column, watcher.note)
    among = earlier_hits(among, where, watcher.note)
    candidates = grounds(cls, wanted, where, among, bool(top))
    ground, saved = next(candidates), None
    if checkpoint is not None and not estimate:
        identity = {
            "engine": fingerprint(cls),
            "range": [*_range_identity(cls, where), among and fingerprint(sorted(set(among)))],
            "goal": [limit, listed, top, output is not None],
            "filter": fingerprint(wanted.written or wanted.function),
            "behaviour": Sweep(ground.space, ground.wanted, watcher, tier=Tier.PYTHON).behaviour(),
        }
        saved = Checkpoint(checkpoint, identity)
    with (
        closing(open_hardware(threads, cluster, device)) as hardware,
        closing(Ledger(saved, None if estimate else output)) as ledger,
    ):
        if ground.is_classes and ledger.tally.done and not ledger.tally.is_classes:
            ground = next(candidates)
        told: list[Hit] = []
        is_afresh = False
        while True:
            shared = ground, hardware if ground.tier > Tier.IN_ORDER else Threads(1), ledger, watcher
            ledger.begin(ground.is_classes, ground.space.size, is_afresh)
            hunt = (
                Ranking(*shared, top=top)
                if top
                else FirstHits(*shared, limit=limit, listed=listed, only_estimates=estimate, told=told)
            )
            is_afresh = True
            try:
                return _result(hunt, SearchResult(cls.name), where)
            except UnknownSeed:
                if not ground.is_classes:
                    raise
                watcher.note("The filter asks the generator for its seed, so every seed is searched.")
                ground = replace(next(candidates), tier=ground.tier)
            except Disagreement as difference:
                ground = replace(ground, tier=lower_tier(difference, watcher))
            except KeepsState as change:
                if estimate:
                    raise
                fresh = _unchanged(wanted, partial(load_filter, keep, bool(top), cls, call, column, watcher.note))
                ground = replace(list(grounds(cls, fresh, where, among, bool(top)))[-1], tier=Tier.IN_ORDER)
                watcher.note(f"{change} As it is, plain Python must take each seed in turn, on one core.")


def _unchanged(wanted: Filter, load: Callable[[], Filter]) -> Filter:
    """The filter as it was before it ran on any seed."""
    if wanted.shared is None:
        return wanted
    wanted.shared.clear_caches()
    if not wanted.shared.has_changed():
        return wanted
    fresh = load()
    if fresh.shared and fresh.shared.digest == wanted.shared.digest:
        return fresh
    raise RerollError(
        "The filter changes something that all seeds share, and trial runs have changed that already, so there is "
        "no result. Make it inside the filter, or give the filter as one file."
    )


def _check(limit: int | None, top: int | None, estimate: bool, output: Any, checkpoint: Any) -> None:
    problems = {
        f"The limit must be from 1 to {MOST_LISTED:,}.": limit is not None and not 1 <= limit <= MOST_LISTED,
        f"{option('top')} must be from 1 to {MOST_RANKED:,}.": top is not None and not 1 <= top <= MOST_RANKED,
        f"{option('top')} goes through the whole range, so it takes no {option('limit')} or {option('estimate')}.": top
        and (limit or estimate),
        f"{option('output')} and {option('checkpoint')} need a file each.": output
        and checkpoint
        and Path(output).resolve() == Path(checkpoint).resolve(),
    }
    for message, applies in problems.items():
        if applies:
            raise RerollError(message)


def _range_identity(engine: type[Engine], where: Where) -> list[Any]:
    if isinstance(where, Draws):
        origin, positions = engines.engine(engine, where.seed, where.state), where.reachable
        return ["draws", origin.save(), where.seed, positions[0], positions[-1], where.per_frame, where.window]
    if isinstance(where, TextSeeds):
        return ["text", where.pattern, where.characters]
    return ["seeds", *((where[0], where[-1]) if where else ())]


def _result(hunt: Hunt, result: SearchResult, where: Where) -> SearchResult:
    ledger, failure = hunt.ledger, None
    try:
        hunt.run()
    except KeyboardInterrupt:
        result.interrupted = True
    except (UnknownSeed, Disagreement, KeepsState):
        raise
    except RerollError as error:
        failure = error
    try:
        ledger.save()
    except RerollError as error:
        failure = failure or error
    hits: list[Any] = hunt.finish(result)
    try:
        if result.scores is not None:
            ledger.write_ranking(hits)
    except RerollError as error:
        failure = failure or error
    result.count, result.searched = ledger.tally.count, ledger.tally.done
    result.undecided, result.seconds, result.classes = hunt.undecided, hunt.seconds, hunt.ground.is_classes
    is_outlined = hunt.ground.wanted.outline is not None  # then Python decides each hit
    result.compiled = hunt.tier > Tier.PYTHON and (is_outlined or hunt.undecided <= FEW * hunt.searched + 1)
    result.exhaustive = hunt.ground.is_everything and result.searched == hunt.ground.space.size
    if isinstance(where, Draws):
        result.draws, result.frames = hits, [position // where.per_frame for position in hits]
        result.waits = [frame / where.fps for frame in result.frames] if where.fps else None
    else:
        result.seeds = hits
    if failure:
        raise SearchStopped(str(failure), result) from failure
    return result
