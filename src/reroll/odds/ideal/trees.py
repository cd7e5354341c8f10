"""Small tools for syntax trees. `ast.walk` and `copy.deepcopy` would take longer than most questions' paths do."""

import ast
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

_NAMING_FIELDS = ("id", "name", "asname", "rest")


def nodes_of(tree: ast.AST) -> list[ast.AST]:
    """Return the tree's nodes, breadth first, without the `Load` and `Store` markers."""
    nodes = [tree]
    for node in nodes:  # which grows
        for field, value in vars(node).items():
            if type(value) is list:
                nodes += [part for part in value if isinstance(part, ast.AST)]
            elif isinstance(value, ast.AST) and field != "ctx":
                nodes.append(value)
    return nodes


def names_in(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the names that these nodes read or bind."""
    return {name for node in nodes for field, name in vars(node).items() if field in _NAMING_FIELDS and name}


def copied(tree: Any, location: ast.AST | None = None, parts: Mapping[str, ast.AST | str] | None = None) -> Any:
    """Copy a tree, or a list of them. For `location` and `parts`, see `statements`."""
    if type(tree) is list:
        return [copied(each, location, parts) for each in tree]
    if not (isinstance(tree, ast.AST) and tree._attributes + tree._fields):
        return tree
    part = parts.get(tree.id) if parts and isinstance(tree, ast.Name) else None
    if isinstance(part, ast.AST):
        return part
    twin = type(tree).__new__(type(tree))
    vars(twin).update({name: getattr(location or tree, name) for name in tree._attributes})
    for name in tree._fields:
        is_renamed = part and name == "id"
        setattr(twin, name, part if is_renamed else copied(getattr(tree, name), location, parts))
    return twin


def statements(template: str, location: ast.AST, **parts: ast.AST | str) -> list[ast.stmt]:
    """Parse a template, with each name that is a key of `parts` replaced by that tree or that other name.

    The template's own nodes get the line and column of `location`.
    """
    return list(copied(_parsed(template), location, parts))


@cache
def _parsed(template: str) -> list[ast.stmt]:
    return ast.parse(template).body
