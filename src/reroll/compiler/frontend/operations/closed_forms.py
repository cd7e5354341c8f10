"""Compiling an engine's closed form (see `compiler_hints.ClosedForm`) in place of its seeding and its step.

The engine's words are then not stored at all, until something other than the step reads or changes them. So a subclass,
`undraw`, a copy and a witness all still see the state that CPython has.
"""

from reroll.compiler.frontend.core.machine import Machine
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.core.values import Ref
from reroll.compiler.frontend.models import closed_form_models
from reroll.compiler.frontend.operations import fields
from reroll.compiler_hints import CLOSED_FORMS, ClosedForm


def _form_of(machine: Machine, owner: Value) -> ClosedForm | None:
    """Return the closed form that applies to this object, if it is an engine that has one and is seeded as usual."""
    if not (machine.analysis.uses_closed_forms and isinstance(owner, Ref)):
        return None
    cls = owner.heap.cls
    form = CLOSED_FORMS.get(getattr(cls, "draw", None))
    is_plain = form and getattr(cls, "seed", None) is form.seed and not hasattr(cls, "__getattr__")
    return form if is_plain else None


def stand_in(machine: Machine, function: Value, args: tuple[Value, ...]) -> tuple[Value, ClosedForm] | None:
    """If this is a call of such an engine's `seed` or `draw`, return the model to call and the form.

    The model takes the form, and then the call's own arguments.
    """
    engine = args[0] if args else None
    if not isinstance(engine, Ref) or not (form := _form_of(machine, engine)):
        return None
    if function is form.seed and len(args) == 2:
        fields.declare(machine, engine, form.field)
        return closed_form_models.seed, form
    return (closed_form_models.draw, form) if CLOSED_FORMS.get(function) is form else None


def before_get(machine: Machine, owner: Ref, name: str) -> None:
    """Store the engine's words, if the attribute that is about to be read holds them."""
    if form := _form_behind(machine, owner, name):
        machine.call(closed_form_models.store_words, form, owner)


def after_put(machine: Machine, owner: Ref, name: str) -> None:
    """Stop using the closed form, if the attribute that was just set holds the words."""
    if form := _form_behind(machine, owner, name):
        machine.call(closed_form_models.note_stored, form, owner)


def _form_behind(machine: Machine, owner: Ref, name: str) -> ClosedForm | None:
    """Return the closed form that stands in for this attribute, unless it is the step itself that uses it."""
    form, scope = _form_of(machine, owner), machine.frame.scope
    return form if form and name == form.field and not (scope and scope.function is form.step) else None
