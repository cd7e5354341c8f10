"""Finding the syntax tree of a function, and making sure that it is the code that Python would run."""

import ast
import linecache
import re
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from types import CodeType, FunctionType

from reroll.compiler.errors import Unsupported

Definition = ast.FunctionDef | ast.Lambda
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ClassDef, *COMPREHENSIONS)
_NAMED = (ast.FunctionDef, ast.ClassDef, ast.MatchAs, ast.MatchStar, ast.ExceptHandler)
_NAMING_FIELDS: dict[type, str] = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg", ast.MatchAs: "name"}
# The name of each operator's function in the module `operator`.
OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_trees: dict[tuple[str, CodeType], Definition] = {}


def tree_of(function: FunctionType) -> Definition:
    """Return the function's syntax tree, which is the same object each time.

    The file is compiled again, and refused unless that gives the function's very code: it may have been edited since.
    """
    code = function.__code__
    key = (code.co_filename, code)
    if key not in _trees:
        definitions, codes = _read("".join(linecache.getlines(code.co_filename, function.__globals__)))
        fitting = [tree for tree in definitions.get(code.co_firstlineno, ()) if _covers(tree, code)]
        if code not in codes or not fitting:
            raise Unsupported(
                f"{function.__qualname__}, whose source is missing or has changed since it was loaded",
                "define it in a .py file",
            )
        _trees[key] = fitting[-1]  # the innermost
    return _trees[key]


@lru_cache(maxsize=64)
def _read(text: str) -> tuple[dict[int, list[Definition]], set[CodeType]]:
    """Return a file's functions by their first line, and the code objects that they compile to."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
            codes = set(_nested(compile(module, "", "exec", dont_inherit=True)))
    except SyntaxError:
        return {}, set()
    _mangle(module, "")
    definitions: dict[int, list[Definition]] = {}
    for tree in ast.walk(module):
        if isinstance(tree, Definition):
            definitions.setdefault(first_line(tree), []).append(tree)
    return definitions, codes


def first_line(tree: Definition) -> int:
    """Return the line that `co_firstlineno` has for the function, which is that of its first decorator."""
    return min(node.lineno for node in (tree, *getattr(tree, "decorator_list", ())))


def _mangle(tree: ast.AST, owner: str, is_in_function: bool = False) -> None:
    """Spell private names as Python does: `__x` in the class `A` is `_A__x`."""

    def mangled(name: str) -> str:
        return f"_{owner}{name}" if owner and name.startswith("__") and not name.endswith("__") else name

    # A local `def` binds a variable, so its name is mangled. A method's is not, since `_covers` needs its `co_name`.
    is_local_def = is_in_function and isinstance(tree, ast.FunctionDef)
    field = "name" if is_local_def else _NAMING_FIELDS.get(type(tree))
    if field and getattr(tree, field):
        setattr(tree, field, mangled(getattr(tree, field)))
    if isinstance(tree, ast.Nonlocal | ast.Global):
        tree.names = [mangled(name) for name in tree.names]
    if isinstance(tree, ast.ClassDef):
        owner, is_in_function = tree.name.lstrip("_"), False
    for child in ast.iter_child_nodes(tree):
        _mangle(child, owner, is_in_function or isinstance(tree, Definition))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _covers(tree: Definition, code: CodeType) -> bool:
    """Whether the tree can be the source of this code, given that both begin on the same line."""
    if isinstance(tree, ast.FunctionDef):
        return tree.name == code.co_name
    # Several lambdas can share a line. Each one's instructions lie inside its own body.
    body = tree.body
    return code.co_name == "<lambda>" and all(
        (body.lineno, body.col_offset) <= (line, column) and (end_line, end) <= (body.end_lineno, body.end_col_offset)
        for line, end_line, column, end in code.co_positions()
        if line and end_line and column is not None and end
    )


def own_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """Yield all the nodes below the tree, except those inside inner functions, classes and comprehensions."""
    for child in ast.iter_child_nodes(tree):
        yield child
        if not isinstance(child, _SCOPES):
            yield from own_nodes(child)


def bindings(tree: ast.AST) -> Iterator[str]:
    """Yield the name of each assignment, parameter, definition or import in a function or comprehension."""
    for node in own_nodes(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, _NAMED) and node.name:
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, COMPREHENSIONS):
            yield from walrus_targets(node)


def walrus_targets(tree: ast.AST) -> Iterator[str]:
    """Yield the names that `:=` binds in a comprehension. They belong to the function around it."""
    for node in own_nodes(tree):
        if isinstance(node, ast.NamedExpr):
            yield node.target.id
        elif isinstance(node, COMPREHENSIONS):
            yield from walrus_targets(node)


@cache
def local_names(tree: ast.AST) -> frozenset[str]:
    outer = {name for node in own_nodes(tree) if isinstance(node, ast.Nonlocal | ast.Global) for name in node.names}
    return frozenset(bindings(tree)) - outer - set(walrus_targets(tree) if isinstance(tree, COMPREHENSIONS) else ())


@cache
def global_names(tree: ast.AST) -> frozenset[str]:
    return frozenset(name for node in own_nodes(tree) if isinstance(node, ast.Global) for name in node.names)


@cache
def is_generator(tree: Definition) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(tree))


@cache
def is_step(tree: Definition) -> bool:
    """Whether the function looks like a random generator's step.

    That is a method which changes its object, returns a value and calls no other method.

    It marks a user's own generator as a draw, as `compiler_hints.DRAWS` marks an engine's.
    """
    receiver = [parameter.arg for parameter in tree.args.args[:1]]
    nodes = list(own_nodes(tree))
    stored = [node.value for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    return (
        any(isinstance(owner, ast.Name) and owner.id in receiver for owner in stored)
        and any(isinstance(node, ast.Return) and node.value for node in nodes)
        and not any(isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) for node in nodes)
    )


def printed_places(tree: ast.expr) -> tuple[ast.expr, int] | None:
    """Return x and N if the tree is `f"{x:.Nf}"` or `"%.Nf" % x`. Reading that text back gives `round(x, N)`."""
    number, spec = tree, ""
    if isinstance(tree, ast.BinOp) and isinstance(tree.op, ast.Mod) and isinstance(tree.left, ast.Constant):
        number, spec = tree.right, str(tree.left.value)
    elif isinstance(tree, ast.JoinedStr) and len(tree.values) == 1:
        field = tree.values[0]
        if isinstance(field, ast.FormattedValue) and field.conversion < 0 and field.format_spec:
            number, spec = field.value, "%" + ast.unparse(field.format_spec)[2:-1]  # without f and the quotes
    match = re.fullmatch(r"%\.(\d\d?)f", spec)
    return (number, int(match[1])) if match and not isinstance(number, ast.Tuple) else None
