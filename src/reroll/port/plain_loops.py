"""Loops for the languages that lack C's `for` or `continue`."""

from reroll.port.languages.table import Language
from reroll.port.program import Expression, Statement, Variable
from reroll.port.reading.building import arithmetic, const, narrowed, read

_JUMPS = ("break", "continue")


def fitted(block: list[Statement], language: Language) -> list[Statement]:
    """The block, with only such loops as the language has."""
    statements = []
    for each in block:
        each = each._replace(blocks=tuple(fitted(inner, language) for inner in each.blocks))
        if each.op == "for" and language.max_counter and not _only_counts(each, language.max_counter):
            statements += _as_while(each)
        elif each.op in ("for", "while") and not language.has_continue:
            statements.append(each._replace(blocks=(_without_continue(each.blocks[0]),)))
        else:
            statements.append(each)
    return statements


def stop_of(loop: Statement) -> Expression:
    """The value before which a `for` stops, as in Python's `range`."""
    test, is_upward = loop.args[2], loop.detail > 0
    bound = test.args[1 if is_upward else 0]
    return bound if test.op == "lt" else arithmetic("add", bound, const(1 if is_upward else -1))


def _only_counts(loop: Statement, most: int) -> bool:
    counter, _, test = loop.args
    return test.op in ("lt", "le") and all(x.within(-most, most) for x in (counter, stop_of(loop)))


def _as_while(loop: Statement) -> list[Statement]:
    counter, start, test = loop.args
    body = _without_continue(loop.blocks[0])
    if not _ends_in_a_jump(body):
        step = narrowed(arithmetic("add", counter, const(loop.detail)), *counter.range)
        body = [*body, Statement("assign", (counter, step))]
    return [Statement("assign", (counter, start), detail="declares"), Statement("while", (test,), (body,))]


def _without_continue(body: list[Statement]) -> list[Statement]:
    """The body goes into a loop that runs once, where `break` continues. A flag carries a true `break` outside."""
    jumps = _jumps_in(body)
    if "continue" not in jumps:
        return body
    is_done = read(Variable("is_done", "bool", range=(False, True)))
    once = _with_breaks(body, is_done) + [Statement("break")] * (not _ends_in_a_jump(body))
    loop = Statement("while", (const(True),), (once,))
    if "break" not in jumps:
        return [loop]
    return [Statement("assign", (is_done, const(False))), loop, Statement("if", (is_done,), ([Statement("break")], []))]


def _jumps_in(block: list[Statement]) -> set[str]:
    """Those of the loop itself, and not of a loop inside it."""
    inner = (_jumps_in(branch) for each in block if each.op == "if" for branch in each.blocks)
    return {each.op for each in block if each.op in _JUMPS}.union(*inner)


def _with_breaks(block: list[Statement], is_done: Expression) -> list[Statement]:
    statements = []
    for each in block:
        if each.op == "if":
            each = each._replace(blocks=tuple(_with_breaks(branch, is_done) for branch in each.blocks))
        elif each.op == "break":
            statements.append(Statement("assign", (is_done, const(True))))
        statements.append(Statement("break") if each.op in _JUMPS else each)
    return statements


def _ends_in_a_jump(block: list[Statement]) -> bool:
    """Lua allows no statement after one."""
    return bool(block) and block[-1].op.startswith((*_JUMPS, "return"))
