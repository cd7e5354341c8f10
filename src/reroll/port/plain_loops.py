"""Rewrites loops for the languages that lack C's `for` (Lua and GDScript) or `continue` (Lua)."""

from reroll.port.languages.table import Language
from reroll.port.program import Expression, Statement, Variable
from reroll.port.reading.building import arithmetic, const, make, narrowed, read

_JUMPS = ("break", "continue")


def fitted(block: list[Statement], language: Language) -> list[Statement]:
    """Return the block with only such loops as the language has."""
    statements = []
    for each in block:
        each = each._replace(blocks=tuple(fitted(inner, language) for inner in each.blocks))
        if each.op == "for" and language.max_counter and not _only_counts(each, language.max_counter):
            statements += _as_while(each)
            continue
        if each.op in ("for", "while") and not language.has_continue:
            each = each._replace(blocks=(_without_continue(each.blocks[0]),))
        if each.op == "for" and language.guards_empty_loops:
            each = _guarded(each)
        statements.append(each)
    return statements


def _guarded(loop: Statement) -> Statement:
    """Put a `for` inside an `if`, where it may have no rounds and a bound that does not fit 32 bits with a sign.

    On 64-bit ARM, LuaJIT 2.1.0-beta3 makes one round of such a loop once it has compiled the loop.
    """
    start, stop = loop.args[1], stop_of(loop)
    if all(x.within(-(2**31) + 1, 2**31 - 2) for x in (start, stop)):  # Lua's bound is one step short of the stop.
        return loop
    has_rounds = make("lt", start, stop) if loop.detail > 0 else make("lt", stop, start)
    return loop if has_rounds == const(True) else Statement("if", (has_rounds,), ([loop], []))


def stop_of(loop: Statement) -> Expression:
    """Return the value before which a `for` stops, as in Python's `range`."""
    test, is_upward = loop.args[2], loop.detail > 0
    bound = test.args[1 if is_upward else 0]
    return bound if test.op == "lt" else arithmetic("add", bound, const(1 if is_upward else -1))


def _only_counts(loop: Statement, most: int) -> bool:
    """Whether the loop suits a `for` that counts exactly up to `most`."""
    counter, _, test = loop.args
    return test.op in ("lt", "le") and all(x.within(-most, most) for x in (counter, stop_of(loop)))


def _as_while(loop: Statement) -> list[Statement]:
    counter, start, test = loop.args
    body = _without_continue(loop.blocks[0])
    if not _ends_in_a_jump(body):
        step = narrowed(arithmetic("add", counter, const(loop.detail)), *counter.range)
        body = [*body, Statement("assign", (counter, step))]
    return [Statement("assign", (counter, start), detail=True), Statement("while", (test,), (body,))]


def _without_continue(body: list[Statement]) -> list[Statement]:
    """Return the body inside a loop that runs once, so that `break` serves as `continue`.

    A real `break` also sets a flag, which ends the outer loop.
    """
    jumps = _jumps_in(body)
    if "continue" not in jumps:
        return body
    is_done = read(Variable("is_done", "bool", range=(False, True)))
    once = _with_breaks(body, is_done)
    if not _ends_in_a_jump(body):
        once.append(Statement("break"))
    loop = Statement("while", (const(True),), (once,))
    if "break" not in jumps:
        return [loop]
    return [Statement("assign", (is_done, const(False))), loop, Statement("if", (is_done,), ([Statement("break")], []))]


def _jumps_in(block: list[Statement]) -> set[str]:
    """Return which of "break" and "continue" the block has, apart from those of loops inside it."""
    inner = (_jumps_in(branch) for each in block if each.op == "if" for branch in each.blocks)
    return {each.op for each in block if each.op in _JUMPS}.union(*inner)


def _with_breaks(block: list[Statement], is_done: Expression) -> list[Statement]:
    """Return the block with each `continue` as a `break`, and each `break` preceded by setting the flag."""
    statements = []
    for each in block:
        if each.op == "if":
            each = each._replace(blocks=tuple(_with_breaks(branch, is_done) for branch in each.blocks))
        elif each.op == "break":
            statements.append(Statement("assign", (is_done, const(True))))
        statements.append(Statement("break") if each.op in _JUMPS else each)
    return statements


def _ends_in_a_jump(block: list[Statement]) -> bool:
    """Whether the last statement is a jump, after which Lua allows no other."""
    return bool(block) and block[-1].op.startswith((*_JUMPS, "return"))
