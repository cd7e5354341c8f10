"""What makes a search the same search, so that it may go on from a checkpoint.

A checkpoint stores digests of the engine, the range, the goal and the filter, and of what the filter does on its first
points. These must stay as they are from release to release, or users' checkpoints would be refused.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reroll import engines
from reroll.engines import Engine
from reroll.files.inputs import recorded
from reroll.progress import Watcher
from reroll.search.domain import Draws, Where, domains
from reroll.search.storage.checkpoint import Checkpoint
from reroll.search.storage.filter_inputs import FilterInputs
from reroll.search.storage.hit_lists import Hit
from reroll.sweep import Contents, Filter, Grid, Sweep, TextSeeds, Tier, digest_of


@dataclass
class Identity:
    engine: type[Engine]
    wanted: Filter
    functions: Sequence[object]  # the user's own, and any wishes, of which `wanted` is made
    where: Where
    among: Sequence[Hit] | None
    ranks: bool
    goal: Sequence[object]  # the limit, the ranking and so on, as JSON can hold them
    home: Path  # the filter's folder

    def checkpoint(self, path: str | Path, watcher: Watcher) -> Checkpoint:
        """The checkpoint of this search at that path. It will list the inputs that this thread is recording."""
        if self.wanted.shared:
            self.wanted.shared.clear_caches()  # so that what they read is read again, and seen
        engine = Contents(self.engine, self.home)
        wanted = Contents(self.wanted.written or self.functions, self.home)
        # A file that exists may be from an earlier release, which made its digests with `digest_of`. Release 0.1.0 also
        # ranked by the score alone, so that is tried as the filter too.
        filters = [self.wanted, *filter(None, [self.wanted.score_alone])] if Path(path).exists() else []
        old_digests = [(digest_of(self.engine), digest_of(each.written or each.function)) for each in filters]
        engine_digest, wanted_digest = engine.digest, wanted.digest
        # Every digest is made before the filter runs, which may change what it holds.
        behaviour = self._behaviour(self.wanted, watcher)
        search = self._search(engine_digest, wanted_digest, behaviour)
        earlier = [
            self._search(*digests, behaviour if each is self.wanted else self._behaviour(each, watcher))
            for each, digests in zip(filters, old_digests, strict=True)
        ]
        inputs = FilterInputs(engine.scripts | wanted.scripts, self.home, recorded())
        return Checkpoint(path, search, earlier, inputs, watcher.note)

    def _search(self, engine: str, wanted: str, behaviour: str) -> dict[str, object]:
        span = [*self._range(), self.among and digest_of(sorted(set(self.among)))]
        return {"engine": engine, "range": span, "goal": self.goal, "filter": wanted, "behaviour": behaviour}

    def _behaviour(self, wanted: Filter, watcher: Watcher) -> str:
        """A digest of what the filter does on the first points. It catches a change that no source shows."""
        if wanted.shared and wanted.shared.has_hidden_state:  # a trial would change that, and could not be undone
            return ""
        first = next(domains(self.engine, wanted, self.where, self.among, self.ranks))
        return Sweep(first.space, first.keep, watcher, tier=Tier.PYTHON).behaviour()

    def _range(self) -> list[object]:
        """The range as the checkpoint stores it.

        Fields that came later are left out at their defaults, so old files match.
        """
        where = self.where
        if isinstance(where, Draws):
            origin, positions = engines.engine(self.engine, where.seed, where.state), where.reachable
            return ["draws", origin.save(), where.seed, positions[0], positions[-1], where.per_frame, where.window]
        if isinstance(where, TextSeeds):
            further = [] if where.shortest is None and where.start is None else [where.shortest, where.start]
            return ["text", where.pattern, where.characters, *further]
        if isinstance(where, Grid):
            return ["grid", *([side[0], side[-1], side.step] for side in (where.x, where.z)), where.seed]
        if where is None:
            return ["seeds"]
        return ["seeds", where[0], where[-1], *([where.step] if where.step > 1 else [])]
