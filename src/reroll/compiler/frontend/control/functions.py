"""Calling functions that are written in Python, by inlining them or by calling a unit, and running generators.

Most models are inlined, and so are the user's small and local functions. The user's other functions become units.
Calling a generator function runs nothing: it gives a virtual `Generating`, which is inlined into the loop that consumes
it, or becomes a state machine (see `reading.generators`) if it is kept.

A function comes in three forms, which `callee_of` describes alike: a real function; a virtual `LocalFunction`, such as
a lambda inside the function being analysed; and a *closure*, the `Record` that a local function becomes if it is kept.

| To run      | Inlined         | Otherwise                                                    |
| a function  | `inline`        | `_call_unit`, whose other side is `analyse_body`             |
| a generator | `run_generator` | `suspended`, or for a recursive one perhaps `_run_collected` |

Inlining or not changes only speed, with two exceptions: a function that is being inlined already must go to a unit, or
the analysis would not end, and only an inlined function can take or return a virtual value.
"""

import ast
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import NamedTuple

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control import exceptions, variables
from reroll.compiler.frontend.control.collecting import Collection
from reroll.compiler.frontend.control.statements import Executor
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.frames import Frame, Handler, Mode
from reroll.compiler.frontend.core.symbols import UNBOUND, Primitive, Value, is_concrete
from reroll.compiler.frontend.core.values import (
    Callee,
    Choice,
    Code,
    Generating,
    Items,
    LocalFunction,
    Record,
    Ref,
    Scope,
    Thrown,
    Union,
    Virtual,
    class_of,
    is_model,
    model_class,
)
from reroll.compiler.frontend.models import iterator_models, queue_models
from reroll.compiler.frontend.models.primitives import OUTLINED
from reroll.compiler.frontend.operations import iteration, sharing
from reroll.compiler.frontend.reading import generators, source, syntax
from reroll.compiler.ir import witness
from reroll.compiler.ir.blocks import IMPOSSIBLE, Call, Unit
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.types import leaves
from reroll.compiler_hints import DRAWS

MAX_INLINING = 40  # calls within one another; deeper ones could overflow the compiler's own stack
_MAX_CALL_SIZE = 5000  # the most that a callee adds to `Machine.size`, so that sizes do not multiply with depth
# The models of containers may call these more or less often than CPython does, so their evidence is unreliable.
_CALLED_AS_NEEDED = frozenset({"__eq__", "__ne__", "__hash__"})


class Rest(NamedTuple):
    """Marks a call's last argument as a tuple of any length, for the callee's `*args`."""

    items: Value


def callee_of(function: Value) -> Callee:
    """Describe a local function, a closure or a real function."""
    if isinstance(function, LocalFunction):
        scope = function.scope
        return Callee(function.tree, scope.function, scope, {}, function.defaults, function.keyword_defaults)
    if isinstance(function, Record):
        *values, defaults, keyword_defaults = function.parts
        code: Code = function.form
        captured = dict(zip(code.captured, values, strict=True))
        assert isinstance(defaults, tuple) and isinstance(keyword_defaults, tuple)
        return Callee(code.tree, code.function, None, captured, defaults, keyword_defaults)
    assert isinstance(function, FunctionType)
    tree, named = source.tree_of(function), function.__kwdefaults__ or {}
    keyword_defaults = tuple(named.get(parameter.arg, UNBOUND) for parameter in tree.args.kwonlyargs)
    return Callee(tree, function, None, {}, function.__defaults__ or (), keyword_defaults)


def parameter_names(tree: source.Definition) -> list[str]:
    """Return the names of all the parameters, in the order in which a unit takes them."""
    spec = tree.args
    return [each.arg for each in (*spec.posonlyargs, *spec.args, *spec.kwonlyargs, spec.vararg, spec.kwarg) if each]


def call_function(machine: Executor, function: Value, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
    """Call a local function, a closure or a real function that is written in Python."""
    callee = callee_of(function)
    arguments = _bind(machine, callee, args, keywords)
    calls_model = is_model(callee.function)
    consumed = [] if calls_model else _consumed_at_once(machine, callee, arguments)
    if not calls_model or function in OUTLINED:  # an inlined model takes care of its virtual arguments itself
        kept = {name: value for name, value in arguments.items() if name not in consumed}
        arguments |= {name: machine.at(name, partial(machine.solid, value)) for name, value in kept.items()}
    if source.is_generator(callee.tree):
        if calls_model and any(map(_may_be_function, arguments.values())):
            machine.analysis.has_callbacks = True
        return Generating(function, arguments)
    if consumed or _should_inline(machine, function, callee):
        return inline(machine, function, arguments)
    return _call_unit(machine, function, callee, arguments)


def _should_inline(machine: Executor, function: Value, callee: Callee) -> bool:
    if is_model(callee.function):  # most of a model folds away once its arguments are known
        return function not in OUTLINED and not isinstance(callee.tree, generators.Resume)
    if isinstance(function, LocalFunction):  # it uses the variables of the scope around it, which a unit cannot reach
        return True
    if machine.frame.scope is None:  # the root calls the filter, and a unit for that would gain nothing
        return True
    is_recursive = callee.tree in machine.frame.inlining
    return syntax.is_small(callee.tree) and not is_recursive


def _may_be_function(value: Value) -> bool:
    """Whether the argument may be something that can be called, as that of `map` is. It may err towards True."""
    if isinstance(value, Ref | Choice):
        return any("__call__" in vars(base) for base in class_of(value).__mro__)
    return callable(value) or isinstance(value, LocalFunction | Record | Union | Primitive)


def _consumed_at_once(machine: Executor, callee: Callee, arguments: dict[str, Value]) -> list[str]:
    """Return the parameters whose generators can be inlined with the callee, and so need not be kept.

    In `total(x * x for x in xs)`, the generator is *consumed at once* if `total` has a single `for` over that
    parameter. It is not if `total` goes through it twice, since the second loop must go on where the first has stopped.
    """
    if callee.tree in machine.frame.inlining or source.is_generator(callee.tree):
        return []
    candidates = (name for name, value in arguments.items() if isinstance(value, Generating))
    return [name for name in candidates if syntax.is_used_once(callee.tree, name)]


def _bind(machine: Executor, callee: Callee, args: tuple[Value, ...], keywords: dict[str, Value]) -> dict[str, Value]:
    """Return the value of each parameter, as Python would bind it."""
    spec = callee.tree.args
    positional = [parameter.arg for parameter in spec.posonlyargs + spec.args]
    nameable = [parameter.arg for parameter in spec.args + spec.kwonlyargs]
    by_position = dict(zip(positional, args, strict=False))
    by_name = {name: value for name, value in keywords.items() if name in nameable}
    extra_args = args[len(positional) :]
    extra_keywords = tuple((name, value) for name, value in keywords.items() if name not in nameable)

    values = dict(zip(reversed(positional), reversed(callee.defaults), strict=False))
    for parameter, default in zip(spec.kwonlyargs, callee.keyword_defaults, strict=True):
        if default is not UNBOUND:
            values[parameter.arg] = default
    values |= by_position | by_name

    has_missing = len(values) != len(positional) + len(spec.kwonlyargs)
    has_repeated = by_position.keys() & by_name.keys()
    has_surplus = (extra_args and not spec.vararg) or (extra_keywords and not spec.kwarg)
    if has_missing or has_repeated or has_surplus:
        if is_model(callee.function):
            raise Unsupported("this call with these arguments", "call it in its usual form")
        machine.give_up("TypeError")
    if spec.vararg:
        values[spec.vararg.arg] = args[-1].items if args and isinstance(args[-1], Rest) else extra_args
    if spec.kwarg and is_model(callee.function):  # a model gets the pairs themselves
        values[spec.kwarg.arg] = extra_keywords
    elif spec.kwarg:
        pairs = tuple((name, machine.solid(value)) for name, value in extra_keywords)
        values[spec.kwarg.arg] = machine.make_dict(pairs, are_keywords=True)
    return values


def _mode(machine: Executor, function: Value, callee: Callee) -> Mode:
    """Return how the witness treats the evidence from inside the call."""
    if not machine.analysis.witnesses or machine.frame.mode is Mode.SILENT:
        return machine.frame.mode
    if isinstance(function, FunctionType) and function in DRAWS:
        return Mode.SILENT
    is_as_needed = getattr(callee.tree, "name", "") in _CALLED_AS_NEEDED and not is_model(callee.function)
    return Mode.UNRELIABLE if is_as_needed else machine.frame.mode


def inline(
    machine: Executor, function: Value, arguments: dict[str, Value], on_yield: iteration.Visit | None = None
) -> Value:
    """Analyse the function's body on the current path, and return its result. A generator needs `on_yield`."""
    callee = callee_of(function)
    outer = machine.frame, machine.site, machine.place
    if len(machine.frame.inlining) > MAX_INLINING:
        raise Unsupported("values or calls nested this deeply", "make them flatter")
    tree = callee.tree
    returns = object()  # the target of the function's `return`s
    machine.site = machine.site.child(tree)
    scope = Scope(machine.site, tree, callee.function, source.local_names(tree) | callee.captured.keys(), callee.parent)
    handlers = machine.frame.handlers
    if on_yield or isinstance(tree, generators.Resume):  # Python turns a generator's StopIteration into another error
        handlers = (Handler((StopIteration,), None), *handlers)
    mode = _mode(machine, function, callee)
    machine.frame = Frame(
        scope, returns, on_yield=on_yield, handlers=handlers, inlining=(*machine.frame.inlining, tree), mode=mode
    )

    def body() -> Value:
        variables.open_scope(machine, scope, callee.captured | arguments)
        if isinstance(tree, ast.Lambda):
            value = machine.evaluate(tree.body)
            return value if scope.is_model else machine.solid(value)
        machine.execute(tree.body)
        return None

    result = machine.block(returns, body)
    machine.frame, machine.site, machine.place = outer
    if machine.analysis.witnesses and not on_yield:
        _note_result(machine, function, callee, result)
    return result


def _note_result(machine: Executor, function: Value, callee: Callee, result: Value) -> None:
    """Give the witness the result of a call, if it is a draw or a number that one of the user's functions returned."""

    def note(digest: Callable[..., object], number: Value) -> None:
        if class_of(number) in (int, float, bool):
            digested = machine.call(int, machine.call(digest, number))
            machine.step(Op.NOTE, (0, machine.graph.op(Op.AND, digested, 2**64 - 1)))

    filename, name = callee.function.__code__.co_filename, getattr(callee.tree, "name", "<lambda>")
    if isinstance(function, FunctionType) and function in DRAWS:
        if machine.frame.mode is not Mode.SILENT:
            machine.spread(result, partial(note, witness.draw_digest))
    elif witness.counts_result(filename, name) and machine.accept_evidence((filename, source.first_line(callee.tree))):
        machine.spread(result, partial(note, witness.digest))


def run_generator(machine: Executor, generator: Generating, visit: iteration.Visit) -> None:
    """Inline a generator's body, with the consumer's code at each `yield`."""
    callee = callee_of(generator.function)
    if callee.tree in machine.frame.inlining and not is_model(callee.function):
        _run_recursive(machine, generator, callee, visit)
        return
    consumer = machine.frame, machine.place  # the consumer's code needs its own scope, jumps and handlers

    def on_yield(item: Value) -> None:
        inside = machine.frame, machine.place
        machine.frame, machine.place = consumer
        visit(item)
        machine.frame, machine.place = inside

    inline(machine, generator.function, generator.arguments, on_yield)


def _run_recursive(machine: Executor, generator: Generating, callee: Callee, visit: iteration.Visit) -> None:
    """Go through a generator that calls itself, and so cannot be inlined. Collect its items first if that may do."""
    must_be_lazy = (
        machine.analysis.witnesses or machine.frame.may_catch or callee.tree in machine.analysis.decisions.lazy
    )
    # A witness or a handler could tell that the generator has run ahead, and `lazy` has those that are known to matter.
    if must_be_lazy or callee.tree.args.kwarg:
        machine.run_generator(machine.call(iterator_models.drained, suspended(machine, generator)), visit)
    else:
        _run_collected(machine, generator, callee, visit)


def _run_collected(machine: Executor, generator: Generating, callee: Callee, visit: iteration.Visit) -> None:
    """Run the generator to its end, and then visit its items. `collecting` checks later that this was harmless."""
    arguments = tuple(generator.arguments[name] for name in parameter_names(callee.tree))
    items = machine.call(iterator_models.collected, _GENERATING, generator.function, arguments)
    latest_call = next(reversed(machine.sizes_of_calls))  # that of `collected`, which is never inlined
    producer = latest_call.detail.unit
    start = len(machine.blocks)
    machine.checkpoint()  # which begins a block, so that the blocks from `start` on are the consumer's alone
    try:
        iteration.each(machine, items, visit)
    finally:  # the consumer must be checked even if no path gets past it
        machine.collections.append(Collection(callee.tree, producer, machine.blocks[start:]))


def _generating(machine: Executor, function: Value, arguments: tuple[Value, ...]) -> Generating:
    return Generating(function, dict(zip(parameter_names(callee_of(function).tree), arguments, strict=True)))


_GENERATING = Primitive(_generating)  # lets a model start a generator from a tuple of bound arguments
_ITERATION = generators.Iteration(iter, iterator_models.advance, iterator_models.DONE)


def solidify(machine: Executor, value: Virtual) -> Value:
    """See `Machine.solidify`. A plain walk through a sequence needs only a cursor, and no state machine."""
    if isinstance(value, Items):
        raise Unsupported("keeping this iterator", "make it a list")
    if isinstance(value, LocalFunction):
        return closure(machine, value)
    assert isinstance(value, Generating)
    items = value.arguments.get("items")
    is_plain_walk = (
        value.function is iterator_models.indexed and not isinstance(items, Union) and class_of(items) is not range
    )
    return machine.call(iterator_models.Cursor, items) if is_plain_walk else suspended(machine, value)


def closure(machine: Executor, function: LocalFunction) -> Record:
    """Return a local function as a record, which holds the variables that it takes from enclosing scopes."""
    owners = {name: variables.owner_of(name, function.scope) for name in syntax.free_names(function.tree)}
    captured = {
        name: variables.captured(machine, name, owner, syntax.is_settled(owner.tree, name, function.tree))
        for name, owner in owners.items()
        if owner
    }
    code = Code(function.tree, function.scope.function, tuple(captured))
    return Record(code, (*captured.values(), function.defaults, function.keyword_defaults))


def suspended(machine: Executor, generator: Generating) -> Record:
    """Return a generator that can be kept: its variables are cells, and a closure runs it on to its next item."""
    callee = callee_of(machine.solid(generator.function))
    assert isinstance(callee.tree, ast.FunctionDef)
    is_final = _ends_for_good(machine, generator)
    last_state = generators.ENDED if is_final else generators.UNSETTLED
    tree = generators.resumable(callee.tree, _ITERATION, last_state)
    # A model takes the class of its container for granted, so a dict must not share a cell with a defaultdict.
    arguments = map(machine.refined, generator.arguments.values()) if is_model(callee.function) else ()
    classes = tuple(each.heap.cls for each in arguments if isinstance(each, Ref))
    outer = machine.site
    machine.site = outer.child((tree, classes))
    given = {name: machine.at(name, partial(machine.solid, value)) for name, value in generator.arguments.items()}
    given[generators.STATE] = 0
    cells = {name: variables.new_cell(machine, name, given.get(name, UNBOUND)) for name in tree.kept_names}
    captured = {**callee.captured, **cells}
    loan = machine.call(iterator_models.Loan)
    machine.site = outer
    no_defaults = (), ()  # a closure's parts end with its defaults and those of its keywords: see `Code`
    resume = Record(Code(tree, callee.function, tuple(captured), classes), (*captured.values(), *no_defaults))
    return Record(iterator_models.Generator if is_final else iterator_models.OpenEnded, (resume, loan))


def _ends_for_good(machine: Executor, value: Value) -> bool:
    """Whether asking the iterator again after its end does nothing. Most built-in ones ask their sources again.

    A Python generator stays ended, and so does an iterator over a list, a range or a table. But `map(f, source)` asks
    `source` again, and one of the user's own iterators may then give more. Such a generator is kept as `OpenEnded`, and
    a seed that resumes it after its end is left undecided. So False is always safe.
    """
    if isinstance(value, Union):
        return all(_ends_for_good(machine, member) for member in value.members.values())
    if isinstance(value, Generating):
        if not is_model(callee_of(value.function).function):
            return True
        given = value.arguments
        if value.function is queue_models.each_item:  # it looks for a change of the deque first
            return False
        if value.function is iterator_models.zipped:  # it takes an item from each source before the one that has ended
            return all(iteration.is_indexable(machine, each) for each in iteration.zipped_sources(value))
        return all(_ends_for_good(machine, each) for each in given.values())
    cls = model_class(value)
    return cls in (iterator_models.Generator, iterator_models.Cursor) or not hasattr(cls, "__next__")


def _call_unit(machine: Executor, function: Value, callee: Callee, arguments: dict[str, Value]) -> Value:
    """Call the unit for the arguments' types, unless an earlier analysis has worked out the result.

    A unit returns an exception that the caller `catches` as a `Thrown` member of its result. For any other, it leaves
    the seed undecided itself. Reading its slots makes this unit stale whenever their types grow.
    """
    values = [function, *(machine.refined(arguments[name]) for name in parameter_names(callee.tree))]
    if items := sharing.items_made_by(machine.analysis, values):
        machine.represent("the list is copied from a constant")
        return iteration.to_list(machine, items)
    catches = frozenset(cls for classes, target in machine.frame.handlers if target for cls in classes)
    unit = machine.analysis.unit_for(machine, callee, [layout.type_of(machine, value) for value in values], catches)
    if unit in machine.analysis.decisions.folded and is_concrete(tuple(values)):
        return machine.analysis.decisions.folded[unit]
    nodes = layout.flatten_all(machine, values, [slot.read(machine.unit) for slot in unit.parameters])
    call = machine.step(Op.CALL, nodes, Call(unit, machine.place))
    machine.sizes_of_calls[call] = 0 if unit.is_cold else min(unit.size, _MAX_CALL_SIZE)
    machine.size += machine.sizes_of_calls[call]
    result = unit.result.read(machine.unit)
    if result is None:  # no path through it returns, as far as is known yet
        machine.give_up(IMPOSSIBLE)
    parts = [machine.node(Op.PART, (call,), number, leaf) for number, leaf in enumerate(leaves(result))]
    return _unless_thrown(machine, layout.assemble(machine, result, iter(parts)))


def _unless_thrown(machine: Executor, result: Value) -> Value:
    """Raise the exception that a unit has returned in place of a result, and go on where it has returned none."""
    if isinstance(result, Record) and result.form is Thrown:
        exceptions.throw_again(machine, result)
    if isinstance(result, Union):
        for tag, member in result.members.items():
            if isinstance(member, Record) and member.form is Thrown:
                machine.branch(
                    machine.graph.op(Op.EQ, result.tag, tag), partial(exceptions.throw_again, machine, member)
                )
                machine.learn({result.tag: frozenset(result.members) - {tag}})
    return machine.refined(result)


def analyse_body(machine: Executor, unit: Unit) -> Value:
    """Analyse a unit, whose parameters are the function itself and then its arguments."""
    function, *values = machine.enter(machine.graph.block, [slot.read(unit) for slot in unit.parameters])
    return inline(machine, function, dict(zip(parameter_names(callee_of(function).tree), values, strict=True)))
