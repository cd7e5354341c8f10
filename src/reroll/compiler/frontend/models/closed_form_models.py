"""The seeding and the draws of an engine that has a `ClosedForm`, which gives any early word straight from the seed.

Seeding keeps only the seed's key, and each draw is worked out from that and its position. The words themselves are
stored only once something reads or sets them, or the draws go past the form. From then on the engine's own step runs.
`operations.closed_forms` says when these models stand for the engine's methods.
"""

from reroll.compiler.frontend.models.primitives import cold, in_lanes, outlined
from reroll.compiler_hints import DRAWS, ClosedForm

# Hidden fields: the seed's key, the number of draws so far, and whether the words are in the engine's own field. Once
# they are, DRAWN stays at `form.draws`, so that one test finds both that case and a draw past the form's end.
KEY, DRAWN, IS_STORED = "#key", "#drawn", "#is stored"


def seed(form: ClosedForm, rng: object, n: int) -> None:
    setattr(rng, KEY, form.key_of(n))
    setattr(rng, DRAWN, 0)
    setattr(rng, IS_STORED, False)


@outlined
def draw(form: ClosedForm, rng: object) -> int:
    drawn = getattr(rng, DRAWN)
    if in_lanes():  # all lanes would pay for storing the words, in each draw whose position varies
        if getattr(rng, IS_STORED):
            return form.step(rng)
        if drawn >= form.draws:
            raise NotImplementedError
    elif drawn >= form.draws:
        store_words(form, rng)
        return form.step(rng)
    setattr(rng, DRAWN, drawn + 1)
    return form.word_at(getattr(rng, KEY), form.length + drawn)


DRAWS.add(draw)


def store_words(form: ClosedForm, rng: object) -> None:
    """Put the words in the engine's own field, unless they are there already."""
    if not getattr(rng, IS_STORED, True):
        _work_out_words(form, rng)


@cold
def _work_out_words(form: ClosedForm, rng: object) -> None:
    """Set the engine's field. As any assignment to that field does, this also calls `note_stored`."""
    key, drawn = getattr(rng, KEY), getattr(rng, DRAWN)
    setattr(rng, form.field, tuple([form.word_at(key, drawn + place) for place in range(form.length)]))


def note_stored(form: ClosedForm, rng: object) -> None:
    """Record that the engine's own field now has the words, so that draws must use it."""
    setattr(rng, DRAWN, form.draws)
    setattr(rng, IS_STORED, True)
