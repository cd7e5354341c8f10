"""The odds of a designer's function: over the seeds of a game's engine, or over the paths of `ideal`."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace

from reroll import watchdog
from reroll.compiler.errors import Unpredictable
from reroll.engines import Engine, EngineLike
from reroll.errors import RerollError
from reroll.files import describe_failure
from reroll.odds import ideal
from reroll.odds.ideal.paths import TOO_MANY, NeedsSampling
from reroll.odds.ideal.sampled import Sampled
from reroll.odds.ideal.walk import Walked, Walker
from reroll.odds.meant import against
from reroll.odds.results import Method, Odds, of_chances, of_counts
from reroll.odds.seed_ranges import UNFAIR_RANGE, census_at_large, greatest_difference
from reroll.options import option
from reroll.progress import Quiet, Watcher
from reroll.search.census import MAX_OUTCOMES, TOO_MANY_OUTCOMES, Census, take_census
from reroll.search.domain import engine_and_form
from reroll.search.outcomes import plain
from reroll.search.request import with_settings
from reroll.sweep import (
    USUAL,
    Filter,
    FilterLike,
    Source,
    Unseeded,
    counted_name,
    of_function,
    open_hardware,
    open_source,
    outcome_of,
)


@dataclass
class Question:
    """All that was asked, apart from the settings. `odds` answers it for one set of those, and may be called again.

    `meant` has the share that the designer meant each outcome to have, by the outcome's text. It may be empty.
    """

    engine: EngineLike
    outcome: FilterLike
    seeds: range | None
    seconds: float | None
    meant: Mapping[str, float]
    threads: int | None
    watcher: Watcher

    def __post_init__(self) -> None:
        self._is_ideal = isinstance(self.engine, str) and self.engine.lower() == ideal.NAME
        if self._is_ideal and self.seeds is not None:
            raise RerollError(f"The engine ideal has no seeds. Leave out {option('seeds')}, or name a game's engine.")
        self._engine_class, self._form = (
            (Sampled, USUAL) if self._is_ideal else engine_and_form(self.engine, self.seeds)
        )
        self._source = open_source(self.outcome, "outcome" if callable(self.outcome) else "")
        self._name = counted_name(self._source)
        self._walker = Walker(bool if self._name == "keep" else plain, self.watcher)

    def odds(self, settings: Mapping[str, object]) -> Odds:
        source = replace(self._source, functions=with_settings(self._source.functions, settings))
        return self._over_paths(source) if self._is_ideal else self._over_seeds(self._counted(source))

    def _counted(self, source: Source) -> Filter:
        return outcome_of(source, self._engine_class, self.watcher.note, self._form)

    def _over_paths(self, source: Source) -> Odds:
        """Walk the function's paths with the engine `ideal`, or take a sample if they cannot be walked."""
        counted = of_function(source.functions[self._name]) if self._name else self._counted(source)
        if counted.takes_seed:
            raise RerollError("The engine ideal has no seeds, so the function takes only `rng`, and its settings.")
        try:
            walked = self._walked(counted.function)
        except NeedsSampling as reason:
            why = str(reason)
        else:
            method: Method = "merged" if walked.is_merged else "walked"
            return against(of_chances(ideal.NAME, method, walked.chances, walked.left_out), self.meant)
        with closing(open_hardware(self.threads)) as hardware:
            census = take_census(Sampled, self._counted(source), None, self.seconds, hardware, Quiet(self.watcher))
        return replace(_of_census(Sampled, census, self.meant, is_the_population=False), method="sampled", remark=why)

    def _walked(self, function: Callable[..., object]) -> Walked:
        try:
            walked = self._walker.walk(function)
        except Unpredictable as error:
            raise Unseeded.of(error) from None
        except watchdog.Endless:  # It may only have a helper with many paths. A sample will tell.
            raise NeedsSampling(TOO_MANY) from None
        except (Exception, SystemExit) as error:
            raise RerollError(f"{describe_failure(error).rstrip('.')}.") from error
        if len(walked.chances) > MAX_OUTCOMES:
            raise RerollError(TOO_MANY_OUTCOMES)
        return walked

    def _over_seeds(self, counted: Filter) -> Odds:
        """Count the outcomes over the engine's seeds.

        A range that the user gives is compared with seeds from all over the engine's, since neighbouring seeds often
        roll alike. If it differs, or cannot be compared, the answer claims to hold for that range alone.
        """
        cls = self._engine_class
        with closing(open_hardware(self.threads)) as hardware:
            census = take_census(cls, counted, self.seeds, self.seconds, hardware, self.watcher)
            if self.seeds is None or not self._form.has_rng or census.is_everything:
                return _of_census(cls, census, self.meant, is_the_population=census.is_everything)
            at_large = census_at_large(cls, counted, census, hardware, self.watcher)
        if at_large is None:
            remark = "These seeds could not be compared with seeds at large, and neighbouring ones often roll alike."
            return self._for_the_range_alone(census, remark)
        chance, difference = greatest_difference(census.counts, at_large.counts)
        if chance >= UNFAIR_RANGE:
            result = _of_census(cls, census, self.meant, is_the_population=False)
            if not self._misses_weights_alone(result, at_large):
                return replace(result, fair_range=True)
        return self._for_the_range_alone(census, f"These seeds are no fair sample of {cls.name}: {difference}.")

    def _misses_weights_alone(self, result: Odds, at_large: Census) -> bool:
        """Whether the range misses the meant shares, and at least as many seeds at large do not.

        The fault then lies with the range, and must not be blamed on the designer's function.
        """
        if result.as_meant is not False or at_large.counts.total() < result.runs:
            return False
        return _of_census(self._engine_class, at_large, self.meant, is_the_population=False).as_meant is not False

    def _for_the_range_alone(self, census: Census, remark: str) -> Odds:
        """The odds of these very seeds, with no verdict on the meant shares."""
        result = _of_census(self._engine_class, census, {}, is_the_population=True)
        return replace(result, exact=False, fair_range=False, remark=remark)


def _of_census(engine: type[Engine], census: Census, meant: Mapping[str, float], is_the_population: bool) -> Odds:
    """Turn counts into odds.

    With `is_the_population`, the intervals are for the census's own seeds and no others, so they shrink to nothing as
    all of those are run.
    """
    unseen = 1 - census.counts.total() / census.seeds if is_the_population else 1.0
    result = of_counts(engine.name, census.counts, unseen)
    result.seeds, result.classes, result.compiled = census.seeds, census.is_classes, census.compiled
    result.seconds, result.interrupted = census.seconds, census.interrupted
    return against(result, meant)
