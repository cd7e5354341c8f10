"""An engine's usual ways of rolling a die, as formulas for a given number of sides."""

from reroll.engines import Engine
from reroll.rolls.formula import BIT_OPERATORS, COMPARISONS, SHIFTS, Formula
from reroll.rolls.languages import LANGUAGES
from reroll.rolls.reader import parse_call

MAX_CHOSEN = 12  # the most faces that a game would write out, as in choose(1, 2, 3)


def dice_formulas(engine: type[Engine], sides: int) -> list[str]:
    """The engine's templates, filled in. Each gives a number from 1 to `sides`."""
    faces = ", ".join(map(str, range(1, min(sides, MAX_CHOSEN) + 1)))
    templates = [template for template in engine.dice_formulas if "{faces}" not in template or sides <= MAX_CHOSEN]
    return [template.format(n=sides, faces=faces).strip() for template in templates]


def as_a_game_writes(text: str, engine: type[Engine], from_zero: bool) -> str:
    """A die's formula as answers show it, with `Next(1, 7)` for `Next(1, 6 + 1)`. `from_zero` lowers it by one."""
    line = parse_call(text, LANGUAGES[engine.language].has_lua_syntax)
    formula = line.formula
    assert formula
    if not formula.end:  # a declaration such as `int x = ...`, to which "- 1" cannot be added
        return text
    if not from_zero:
        return _written(formula, line.written)
    if _is_sum(formula) and formula.parts[1].kind == "number" and formula.parts[1].value == 1:
        return _written(formula.parts[0], line.written)
    is_loose = formula.name in (*COMPARISONS, *BIT_OPERATORS, *SHIFTS, "?")  # these bind less tightly than "-"
    written = _written(formula, line.written)
    return f"({written}) - 1" if is_loose else f"{written} - 1"


def _is_sum(formula: Formula) -> bool:
    return formula.kind == "operator" and formula.name == "+"


def _written(formula: Formula, line: str) -> str:
    """The formula's own text, with the value in place of each argument that adds two numbers."""
    pieces, position = [], formula.start
    for argument in _constant_sums(formula):
        pieces += [line[position : argument.start], str(sum(part.value for part in argument.parts))]
        position = argument.end
    return "".join(pieces) + line[position : formula.end]


def _constant_sums(formula: Formula) -> list[Formula]:
    """The arguments, of any call in the formula, that add two numbers. They come from left to right."""
    found = []
    for part in formula.parts:
        if formula.kind == "call" and _is_sum(part) and all(each.kind == "number" for each in part.parts):
            found.append(part)
        else:
            found += _constant_sums(part)
    return sorted(found, key=lambda argument: argument.start)
