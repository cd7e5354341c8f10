"""Rolls that are a generator's whole state, as a memory watch shows it: which steps lead from each to the next.

The known steps are tried first: those of the built-in engines, and some that many games have. If none fits,
`unknown_steps` works one out. Either way the result is a new engine, and the rolls are then cracked with it as usual.
The evidence that went to choosing the step is deducted, or any three numbers would be a sure fit of some LCG.

Here a `Step` is a generator's function from one state to the next, and a *word* is one state as a number. The items of
`rolls.steps`, which are rolls and skips, are another matter. `steps_of` is the entry, and the other public functions
help `crack.api` to decide how to read the file, and what to advise.

A known step costs the logarithm of the number that were tried, which is a few bits. An unknown LCG costs three whole
states, and an unknown linear step all the states but those that tested it.

To add a well-known step, list it in `_CONGRUENTIAL` or `_XORSHIFTS`. A new family needs a name in FAMILIES, a branch in
`steps_of`, and its wording in `without_a_step`.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

from reroll.compiler_hints import cached_constant
from reroll.crack import unknown_steps
from reroll.crack.answer import Answer
from reroll.engines import NAMES, Engine, engine_class, state
from reroll.engines.analysis.structure import affine_step, any_generator, linear_step, modular_step, stepper
from reroll.engines.catalogue.lcg import lcg
from reroll.engines.catalogue.linear import linear
from reroll.options import option
from reroll.rolls import Roll, Rolls, Skip
from reroll.rolls.terms import Call

LCG, LINEAR = "lcg", "linear"  # as an engine's name, each stands for a step whose constants are to be found
FAMILIES = LCG, LINEAR
LCG_CONSTANTS = 3  # the multiplier, the increment and the modulus, each of which takes one state's evidence
ANY = lcg(6364136223846793005, 1, 2**64)  # it can give any word, so it serves to read the file
MAX_STEPS = 400  # only this many of the file's first rolls and skips are looked at; replay checks the rest
COMPARED_PAIRS = 3  # a known step is compared on only this many pairs of states, so a later typo does not hide it
LEAST_BITS = 16  # the fewest bits that a game would keep of a known LCG
SPARE_WIDTHS = 8  # widths up to this many bits past the highest state are tried; a wider one would hardly stay so low
IMPLAUSIBLE_BITS = 40  # this many top bits, over all the draws together, are never all 0 by chance
MAX_GAP = 10_000  # the most draws between two states across which a known step is tried
LIKELY_GAP = 1000  # gaps of up to this many draws are looked for unasked
NO_ACCIDENT_BITS = 16  # this much evidence is needed before the file is read in another way than it is written

# Steps that many games have and no built-in engine does.
_CONGRUENTIAL = {
    "Numerical Recipes' generator": (1664525, 1013904223, 2**32),
    "Borland C's rand": (22695477, 1, 2**32),
    "Marsaglia's 69069": (69069, 1, 2**32),
    "the second generator of Pokémon's fourth generation": (0x6C078965, 1, 2**32),
    "Pokémon's fifth generation": (0x5D588B656C078965, 0x269EC3, 2**64),
    "Knuth's MMIX": (6364136223846793005, 1442695040888963407, 2**64),
    "musl's rand": (6364136223846793005, 1, 2**64),
}
# Each has its width in bits, and its shifts to the left, the right and the left.
_XORSHIFTS = {"xorshift16": (16, 7, 9, 8), "xorshift32": (32, 13, 17, 5), "xorshift64": (64, 13, 7, 17)}


class Step(NamedTuple):
    engine: type[Engine]  # whose draw is its whole state
    fitted_bits: float  # of the rolls' evidence, which went to choosing it
    known_from: tuple[str, ...] = ()  # the engines or generators that have it


class _Seen(NamedTuple):
    """One whole state among the rolls."""

    word: int
    draws: range  # the numbers of draws that may lead to it from the one before; empty if that is not known


def steps_of(rolls: Rolls, families: tuple[str, ...]) -> list[Step]:
    """The steps that may give these states. An unknown one is sought only if no known one gives them all."""
    seen = _states(rolls)
    # Only neighbours with a known number of draws between them can test a step. A repeat may be no draw at all.
    pairs = [(before.word, after) for before, after in pairwise(seen) if after.draws and after.word != before.word]
    known = _known_for(max(each.word for each in seen)) if pairs else {}
    steps = [
        Step(engine, math.log2(len(known)), tuple(names))
        for engine, names in known.items()
        if families == FAMILIES or engine.name.startswith(families)  # such an engine's name begins with its family
        if all(_leads(engine, *pair) for pair in pairs[:COMPARED_PAIRS])
    ]
    if any(all(_leads(step.engine, *pair) for pair in pairs) for step in steps):
        return steps
    # Known steps that fit only the first pairs stay in the list, since a later state may be a typo.
    run = _longest_run(rolls)
    if LCG in families:
        steps += [Step(engine, LCG_CONSTANTS * engine.draw_bits) for engine in unknown_steps.congruential(run)]
    if LINEAR in families and (found := unknown_steps.linear_over_bits(run)):
        all_bits = (len(run) - 1) * found.engine.draw_bits
        steps.append(Step(found.engine, fitted_bits=all_bits - found.evidence_bits))
    return steps


def built_in_with(step: Step) -> list[type[Engine]]:
    """The built-in engines that have this step, and whose draw is their whole state too."""
    return [engine_class(name) for name in step.known_from if name in NAMES and _draws_its_state(engine_class(name))]


def advice_on(step: Step, saved: str) -> list[str]:
    """Where a step is known from, and how to go on from this state of it with a game's own calls."""
    if not step.known_from:
        return []
    advice = f"This is the step of {' and '.join(step.known_from)}."
    if (name := step.known_from[0]) in NAMES:
        rng = any_generator(step.engine)
        rng.restore(saved)
        advice += f" For its calls, go on from the state {any_generator(engine_class(name), rng.packed).save()}."
    return [advice]


def without_a_step(rolls: Rolls, families: tuple[str, ...]) -> Answer:
    """The answer where no step was found. Too few states rule nothing out."""
    run = _longest_run(without_repeats(rolls) if has_repeats(rolls) else rolls)
    bits = max([*run, 1]).bit_length()
    for_a_register = f" A shift register may take up to {unknown_steps.enough_for_linear(bits, computed_bits=1)}."
    needs = {
        LCG: (unknown_steps.ENOUGH_FOR_AN_LCG, "an LCG's constants", ""),
        LINEAR: (unknown_steps.enough_for_linear(bits, bits), f"an xorshift of {bits} bits", for_a_register),
    }
    for enough, what, remark in (needs[family] for family in families):
        if len(run) < enough:
            advice = (
                f"No known step fits. Finding {what} takes about {enough} outputs in a row, each the whole state. "
                f"The longest run here has {len(run)}.{remark}"
            )
            return Answer("unfinished", more_rolls=enough - len(run), advice=[advice])
    advice = (
        f"No {' or '.join('LCG' if family == LCG else 'linear step' for family in families)} leads from each output "
        "to the next. Each must be the generator's whole state, with no gap or typo. If the game shifts or "
        "scales them, write the generator as an engine of your own, with a guess at its constants."
    )
    return Answer("none", advice=[advice])


def advice_on_gaps(rolls: Rolls, families: tuple[str, ...]) -> str:
    """Advise gaps if a known step explains the states with draws between them, and otherwise return "".

    A watch shows one state a frame, and a frame may make any number of draws.
    """
    if rolls.has_gaps or not are_all_states(rolls):
        return ""
    rolls = without_repeats(rolls)
    words = [each.word for each in _states(rolls)]
    for step in steps_of(rolls.with_gaps(range(LIKELY_GAP)), families):
        longest = max(_unseen_draws(step.engine, *pair) for pair in pairwise(words))
        if longest < LIKELY_GAP and is_no_accident(step, rolls, gap_lengths=longest + 1):
            return (
                f"These are states of {' and '.join(step.known_from) or step.engine.name}, with draws between them. "
                f"Add {option('gaps')} 0..{longest}."
            )
    return ""


def _unseen_draws(engine: type[Engine], word: int, later: int) -> int:
    """The number of draws between two states, or LIKELY_GAP if there are at least that many."""
    rng = any_generator(engine, word)
    return next((gap for gap in range(LIKELY_GAP) if rng.draw() == later), LIKELY_GAP)


def has_repeats(rolls: Rolls) -> bool:
    """Whether a watch went on logging while the game made no draw. If it never moved, that shows no step at all."""
    return are_all_states(rolls) and 1 < len(without_repeats(rolls).rolls()) < len(rolls.rolls())


def without_repeats(rolls: Rolls) -> Rolls:
    """The rolls with each state that is repeated in a row given only once."""
    kept: list[Roll | Skip] = []
    last = None
    for step in rolls.steps:
        if isinstance(step, Roll):
            word = _word_of(step)
            is_repeat = word is not None and word == last
            last = word
            if is_repeat:
                while isinstance(kept[-1], Skip):  # no draw fell in that gap
                    kept.pop()
                continue
        kept.append(step)
    return replace(rolls, steps=tuple(kept))


def is_no_accident(step: Step, rolls: Rolls, gap_lengths: int = 1) -> bool:
    """Whether the states are so many that the step would hardly lead through them by chance.

    Each state after the first is a test worth a whole word, less the choice among `gap_lengths` lengths of its gap.
    """
    bits_each = step.engine.draw_bits - math.log2(gap_lengths)
    return (len(_states(rolls)) - 1) * bits_each - step.fitted_bits > NO_ACCIDENT_BITS


def are_all_states(rolls: Rolls) -> bool:
    """Whether every roll could be a whole state."""
    return len(_states(rolls)) == len(rolls.part(0, MAX_STEPS).rolls()) and rolls.written_calls() <= {"draw", "draw()"}


def about_as_wide(engines: list[type[Engine]], rolls: Rolls) -> list[type[Engine]]:
    """Leave out the engines whose draws would never all be as small as these, unless that leaves none.

    Five words of 16 bits rule out an engine of 32 bits, whose draws would have needed 80 zeros at their tops.
    """
    words = [each.word for each in _states(rolls)]
    bits = max(words, default=0).bit_length()
    return [each for each in engines if (each.draw_bits - bits) * len(words) < IMPLAUSIBLE_BITS] or engines


def _known_for(highest: int) -> dict[type[Engine], list[str]]:
    """The known steps whose states reach `highest`, with narrower forms of each LCG, as games often keep fewer bits.

    The low bits of an LCG modulo a power of two are an LCG too. So states of up to 24 bits also get each known one cut
    to 24, 25 and so on up to 31 bits. Those have no names.
    """
    known = {engine: names for engine, names in _known().items() if highest <= engine.draw_range()[1]}
    for step in filter(None, map(affine_step, list(known))):
        narrowest = max(highest.bit_length(), LEAST_BITS)
        for bits in range(narrowest, min(narrowest + SPARE_WIDTHS, step.bits)):
            known.setdefault(lcg(step.multiplier % 2**bits, step.increment % 2**bits, 2**bits), [])
    return known


@cached_constant
def _known() -> dict[type[Engine], list[str]]:
    """Each known step, as an engine whose draw is its state, with the names of all that have it."""
    known: dict[type[Engine], list[str]] = {}
    for engine, name in _with_names():
        known.setdefault(engine, []).append(name)
    return known


def _with_names() -> Iterator[tuple[type[Engine], str]]:
    for engine in map(engine_class, NAMES):  # the test of `draw_bits` leaves out Doom's, whose state only counts
        if len(state.word_bits(engine)) == 1 and engine.draw_bits > 8 and (whole := _showing_its_state(engine)):
            yield whole, engine.name
    for name, constants in _CONGRUENTIAL.items():
        yield lcg(*constants), name
    for name, (bits, *shifts) in _XORSHIFTS.items():
        yield linear(tuple(_xorshift(1 << bit, bits, *shifts) for bit in range(bits))), name


def _showing_its_state(engine: type[Engine]) -> type[Engine] | None:
    """An engine with the same step, whose draw is its whole state."""
    step, (bits,) = stepper(engine), state.word_bits(engine)
    if affine := affine_step(engine):
        return lcg(affine.multiplier, affine.increment, 2**affine.bits)
    if modular := modular_step(engine):
        return lcg(modular.matrix[0][0], modular.constant[0], modular.modulus)
    if linear_step(engine):
        constant, _ = step(0)
        columns = tuple(step(1 << bit)[0] ^ constant for bit in range(bits))
        return linear(columns, constant)
    return engine if _draws_its_state(engine) else None


def _draws_its_state(engine: type[Engine]) -> bool:
    rng = any_generator(engine)
    return all(rng.draw() == rng.packed for _ in range(16))


def _xorshift(x: int, bits: int, left: int, right: int, left_again: int) -> int:
    mask = (1 << bits) - 1
    x ^= (x << left) & mask
    x ^= x >> right
    return x ^ ((x << left_again) & mask)


def _leads(engine: type[Engine], word: int, after: _Seen) -> bool:
    """Whether the step leads from the word to the later state, in one of the numbers of draws that are allowed."""
    rng = any_generator(engine, word)
    later_states = iter(rng.draw, None)  # endless; the one at index 0 is 1 draw on
    return after.word in islice(later_states, after.draws.start - 1, after.draws.stop - 1)


def _longest_run(rolls: Rolls) -> list[int]:
    """The longest run of states that are each one draw after the last."""
    runs: list[list[int]] = [[]]
    for each in _states(rolls):
        if each.draws != range(1, 2):
            runs.append([])
        runs[-1].append(each.word)
    return max(runs, key=len)


def _states(rolls: Rolls) -> list[_Seen]:
    """The whole states among the first steps of the rolls."""
    seen = []
    least, most = 0, MAX_GAP  # the unseen draws since the last state; from MAX_GAP on, their number is not known
    for step in rolls.steps[:MAX_STEPS]:
        if isinstance(step, Skip):
            least, most = least + step.least, most + step.most
        elif not isinstance(step.term, Call) or rolls.reseeds(step):
            most = MAX_GAP  # a formula may take any number of draws, and a seeding starts anew
        elif (word := _word_of(step)) is None:  # a draw whose value is not known exactly
            least, most = least + 1, most + 1
        else:
            # The state's own draw counts too, so with no unseen ones the range holds just 1.
            draws = range(least + 1, most + 2) if most < MAX_GAP else range(0)
            seen.append(_Seen(word, draws))
            least = most = 0
    size = _word_size([each.word for each in seen])
    return [each._replace(word=each.word % size) for each in seen]


def _word_size(words: list[int]) -> int:
    """The number of values of the narrowest signed word that holds all these.

    `ANY` has read each negative word as an unsigned one of 64 bits. Taking that modulo this size gives the game's word.
    """
    signed = [word - 2**64 if word >= 2**63 else word for word in words]
    holding = (size for size in (2**8, 2**16, 2**32) if all(-size <= 2 * word < size for word in signed))
    return next(holding, 2**64)


def _word_of(roll: Roll) -> int | None:
    """The roll's result, if that is one whole number that is not negative."""
    if roll.allowed is None or roll.allowed.is_negated or len(roll.allowed.intervals) != 1:
        return None
    lo, hi = roll.allowed.intervals[0]
    if not math.isfinite(lo + hi):
        return None
    lowest, highest = max(math.ceil(lo), 0), math.floor(hi)
    return highest if lowest == highest else None
