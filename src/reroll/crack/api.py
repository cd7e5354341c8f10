"""The function `crack`: it checks its options, reads what was seen, and runs the planner.

`crack` works in four steps.

1. It checks the options. A Python model then goes straight to the planner.
2. If no built-in engine is named, it asks `whole_states` whether the rolls are a generator's whole states, and which
   *steps* lead from each to the next. A *family* is "lcg" or "linear", given as the engine: it asks for a step of that
   kind, and for no other engine.
3. It makes the *observations*, which are the rolls as each engine would give them: one for each step that was found,
   and one for each named or built-in engine, unless a step plainly explains the rolls.
4. `lost_place` cuts the rolls at each `skip ?`, and `crack_part` plans and runs the search for each part.

An option on where the rolls lie goes in `CrackScope`, one on how to read them in `_Source`, and one on what to show in
`Wanted`. `live.follow` takes all of `crack`'s keywords, and passes them on.
"""

import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import NamedTuple

from reroll import rolls
from reroll.crack import whole_states
from reroll.crack.answer import Answer
from reroll.crack.candidates import Wanted
from reroll.crack.hypotheses import CrackScope
from reroll.crack.lost_place import across_lost_places
from reroll.crack.memory import Memory
from reroll.crack.observations import SeenModel, SeenRolls
from reroll.crack.planner import Planner
from reroll.crack.relatives import relatives_of
from reroll.crack.significance import spare_bits
from reroll.crack.suggestions import suggest
from reroll.crack.sweeps import Budget
from reroll.engines import NAMES, Engine, EngineLike, engine_class
from reroll.engines.registry import is_engine_name
from reroll.errors import RerollError
from reroll.kinds import checks_kinds
from reroll.options import option
from reroll.rolls.binding import MAX_GAP_DRAWS, Impossible
from reroll.rolls.loading import load_dice
from reroll.rolls.matching import Tolerance
from reroll.rolls.terms import NoSuchCall
from reroll.search import Watcher
from reroll.search.domain import check_range
from reroll.sweep import FilterLike, of_function, open_hardware, open_source

DEFAULT_SECONDS = 120.0
MAX_PREDICTIONS = 100_000  # results before and after the rolls; plain Python makes them all, for each candidate
MAX_TYPOS = 8  # more could fall in too many ways for any method
PLAIN_RUN = 3  # whole states in a row that follow from a known step; another engine's draws all but never do
RESERVED_SHARE, MAX_RESERVED_SECONDS = 0.2, 20  # this much of the time is kept back for suggestions, should nothing fit


@checks_kinds
def crack(
    seen: FilterLike,
    engine: EngineLike | None = None,
    *,
    call: str | None = None,
    die: int | None = None,
    column: str | None = None,
    seeds: range | Sequence[range] | None = None,
    state: str | int | None = None,
    within: int | None = None,
    gaps: range | None = None,
    typos: int = 0,
    next: int = 5,
    before: int = 5,
    seconds: float = DEFAULT_SECONDS,
    suggests: bool = True,
    lists_states: bool = True,
    threads: int | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    watcher: Watcher | None = None,
    memory: Memory | None = None,
) -> Answer:
    """Find the state behind `seen`: the path of a rolls file, a list of its lines, or a model `keep(rng)`.

    Give the same `memory` again with further rolls, and it goes on from what it had found.
    """
    deadline = time.perf_counter() + seconds
    watcher = watcher or Watcher()
    ranges = [seeds] if isinstance(seeds, range) else seeds or []
    scope = CrackScope(tuple(ranges), state, within)
    wanted = Wanted(next, before, lists_states)
    _check(scope, wanted, gaps, typos, seconds)
    # The engines "lcg" and "linear" each stand for a family of steps, whose constants are to be found.
    family = tuple(each for each in whole_states.FAMILIES if each == str(engine).lower())
    engines = [] if family else _engines(engine, state)
    opened = open_source(seen)
    if function := opened.functions.get("keep"):
        if len(engines) != 1 or gaps or typos or die:
            raise RerollError(
                f"A Python model needs its {option('engine')}, and takes no {option('gaps')}, "
                f"{option('typos')} or {option('die')}."
            )
        model = SeenModel(of_function(function), engines[0], rolls.bind_formula(call, engines[0]) if call else None)
        with closing(open_hardware(threads, cluster, device, takes_all=False)) as hardware:
            return Planner([model], scope, Budget(deadline, hardware, watcher), wanted).run()

    source = _Source(opened.text, opened.label, call, die, column, gaps, Tolerance(typos))
    # Step 2. The rolls may be a generator's whole states, as a memory watch shows them. Then its step can be read off.
    # `states` has the rolls read in that way, if they can be, and `steps` has the steps that lead through them.
    states = source.as_states(watcher) if family else None
    if engine is None and state is None and not die:
        with suppress(RerollError):
            states = source.as_states(Watcher())
    families = family or whole_states.FAMILIES
    steps = whole_states.steps_of(states, families) if states else []
    if states and whole_states.has_repeats(states):
        # Repeats are dropped only if the user has said that these are states, or if a step then surely fits. Two 6s in
        # a row from a die must stay two rolls.
        once_each = source._replace(drops_repeats=True)
        distinct = once_each.as_states(Watcher())
        found = whole_states.steps_of(distinct, families)
        if family or any(whole_states.is_no_accident(step, distinct) for step in found):
            source, states, steps = once_each, distinct, found
            watcher.note(f"{opened.label} has the same state on several lines in a row. They count as one.")
    if states and not steps and (advice := whole_states.advice_on_gaps(states, families)):
        return Answer("unfinished", advice=[advice])
    # Step 3. A plain `Watcher` drops the notes on reading the file, wherever those have been given already.
    observations = source.with_steps(steps, Watcher() if family else watcher, prefers_built_in=not family)
    if states and family and not observations:
        return whole_states.without_a_step(states, family)
    if not family and not any(map(_is_plainly_stepped, observations)):
        if states and whole_states.are_all_states(states):
            engines = whole_states.about_as_wide(engines, states)
        # The built-in engines go first, since a fit of one also tells its seed and its calls.
        built_in = source.observe(engines, Watcher() if steps else watcher)
        observations = built_in + [each for each in observations if each.engine not in engines]

    def relatives() -> dict[str, Sequence[SeenRolls]]:
        """The rolls as each engine that is like the named one would give them, if it has their calls."""
        found: dict[str, Sequence[SeenRolls]] = {}
        for each in relatives_of(engines[0]) if engine is not None and engines and state is None else ():
            with suppress(RerollError):
                found[each.name] = source.observe([each], Watcher())
        return found

    def other_engines() -> list[SeenRolls]:
        """The rolls as the other built-in engines would give them, for a suggestion that the engine is wrong."""
        observed = {each.engine for each in observations}
        others = [each for each in map(engine_class, NAMES) if each not in observed]
        with suppress(RerollError):
            return source.observe(others, Watcher()) if others and state is None and not die else []
        return []

    def crack_part(part: Sequence[SeenRolls], scope: CrackScope) -> Answer:
        """Crack rolls that have no `skip ?` among them, and look for suggestions if nothing fits."""
        reserve = min(budget.left() * RESERVED_SHARE, MAX_RESERVED_SECONDS) if suggests else 0
        answer = Planner(part, scope, replace(budget, deadline=budget.deadline - reserve), wanted, memory).run()
        if suggests and answer.status in ("none", "unfinished") and not (answer.candidates or answer.interrupted):
            related = relatives()
            if part is observations:
                suggest(answer, part, related, other_engines, scope, budget, wanted)
            else:  # other engines have only been given the whole file
                suggest(answer, part, {}, lambda: [], scope, budget, wanted)
            answer.related_engines = list(related)
        return answer

    # Step 4.
    with closing(open_hardware(threads, cluster, device, takes_all=False)) as hardware:
        budget = Budget(deadline, hardware, watcher)
        answer = across_lost_places(observations, scope, crack_part)
    _advise_on_whole_states(answer, states, steps)
    return answer


def _advise_on_whole_states(answer: Answer, states: rolls.Rolls | None, steps: list[whole_states.Step]) -> None:
    """Say where the step that fits is known from or, if nothing explains the rolls, what finding a step would take."""
    if answer.status == "unique":
        found = answer.candidates[0]
        for step in steps:
            if step.engine.name == found.engine and found.engine not in NAMES:
                answer.advice += whole_states.advice_on(step, found.state)
    is_unexplained = answer.status in ("none", "unfinished") and not (steps or answer.suggestions or answer.interrupted)
    if states and is_unexplained and whole_states.are_all_states(states):
        answer.advice[:0] = whole_states.without_a_step(states, whole_states.FAMILIES).advice


def _is_plainly_stepped(seen: SeenRolls) -> bool:
    """Whether enough whole states follow from this engine's step that no other engine needs to be tried."""
    is_a_run = seen.length >= PLAIN_RUN and not seen.rolls.has_gaps
    log_chance = seen.engine.draw_bits - seen.bits  # that any of its 2**draw_bits states fits by accident
    return is_a_run or spare_bits(log_chance) > 0


class _Source(NamedTuple):
    """The text of the rolls, with the user's options for reading it."""

    text: str
    label: str
    call: str | None
    die: int | None
    column: str | None
    gaps: range | None
    tolerance: Tolerance
    drops_repeats: bool = False

    def observe(self, engines: list[type[Engine]], watcher: Watcher) -> list[SeenRolls]:
        """Read the rolls for each of these engines that can give them, with each formula that it has for a die."""
        if self.die is None:
            bound, notes = rolls.load(self.text, self.label, engines, self.call, self.column, self.tolerance.typos)
        elif self.call is None:
            bound, notes = load_dice(self.text, self.label, engines, self.die, self.column, self.tolerance.typos)
        else:
            raise RerollError(f"Give the {option('call')} or the {option('die')}, not both.")
        for note in notes:
            watcher.note(note)
        if self.drops_repeats:
            bound = list(map(whole_states.without_repeats, bound))
        observations = []
        exact_gap = self.gaps[0] if self.gaps and len(self.gaps) == 1 else 0
        for each in bound:
            formula = each.rolls()[-1].written if self.die else None
            with_gaps = each.with_gaps(self.gaps) if self.gaps else each
            observations.append(SeenRolls(with_gaps, self.tolerance, formula, exact_gap))
        return observations

    def as_states(self, watcher: Watcher) -> rolls.Rolls:
        """The rolls as the whole states of a generator whose step is not yet known."""
        try:
            return self.observe([whole_states.ANY], watcher)[0].rolls
        except NoSuchCall:
            raise RerollError('An unknown step is found from whole outputs. Their call is "draw()".') from None

    def with_steps(self, steps: list[whole_states.Step], watcher: Watcher, prefers_built_in: bool) -> list[SeenRolls]:
        """The rolls under each step that can give them.

        With `prefers_built_in`, a lone step that built-in engines have is replaced by those, which also know seeds and
        calls.
        """
        if prefers_built_in and len(steps) == 1 and (built_in := whole_states.built_in_with(steps[0])):
            with suppress(RerollError):  # they may lack the file's call
                return self.observe(built_in, watcher)
        observations: list[SeenRolls] = []
        for step in steps:
            with suppress(Impossible):  # a later word is too large for it
                for each in self.observe([step.engine], Watcher() if observations else watcher):
                    each.fitted_bits = step.fitted_bits
                    observations.append(each)
        return observations


def _check(scope: CrackScope, wanted: Wanted, gaps: range | None, typos: int, seconds: float) -> None:
    for numbers in scope.seeds:
        check_range(numbers, "seeds")
    check_range(gaps, "gaps")
    if scope.seeds and scope.state is not None:
        raise RerollError("Give seeds or a state, not both.")
    if not all(0 <= count <= MAX_PREDICTIONS for count in (wanted.after, wanted.before)):
        raise RerollError(f"The rolls to show must be from 0 to {MAX_PREDICTIONS:,}.")
    if not seconds > 0:
        raise RerollError("The time must be above 0 seconds.")
    if not 0 <= scope.reach < 2**63:
        raise RerollError("The draws to look within must be from 0 to 2^63 - 1.")
    if not 0 <= typos <= MAX_TYPOS:
        raise RerollError(f"The typos must be from 0 to {MAX_TYPOS}.")
    if gaps is not None and (gaps[0] < 0 or gaps[-1] > MAX_GAP_DRAWS):
        raise RerollError(f"Gaps must be from 0 to {MAX_GAP_DRAWS:,} draws.")


def _engines(engine: EngineLike | None, state: str | int | None) -> list[type[Engine]]:
    """The engines to try: the named one, or the one that a saved state names, or else all that are built in."""
    if engine is None and state is not None:
        engine = str(state).partition(":")[0].strip()
        if not is_engine_name(engine.lower()):
            raise RerollError("That state does not name an installed engine. Name the engine too.")
    return [engine_class(name) for name in (NAMES if engine is None else [engine])]
