"""A kit's declaration as plain data, for help and for forms."""

import inspect
from typing import NotRequired, TypedDict

from reroll.engines import engine_class
from reroll.wishes.hunt import engine_of, kits_code, settings_of
from reroll.wishes.kit import Kit, Settings, Text
from reroll.wishes.parameters import REQUIRED, Parameter, parameters_of, signature, spelled

SHOWN_ARGUMENTS = ("world", "seed", "settings", "tabulate")  # what `show` and `picture` may ask for


class ListedParameter(TypedDict):
    name: str
    type: str  # the name of its Python type, or "any"
    default: NotRequired[object]  # absent if the parameter is required
    range: NotRequired[list[int]]  # the least value and the greatest
    values: NotRequired[list[str]]


class ListedCondition(TypedDict):
    name: str
    form: str  # such as "tag(name, ante=1)"
    help: str
    parameters: list[ListedParameter]


class ListedKit(TypedDict):
    name: str
    title: str
    evidence: str
    seeds: str  # in words
    settings: list[ListedParameter]
    show_settings: list[ListedParameter]
    conditions: list[ListedCondition]


def show_settings_of(kit: Kit) -> list[Parameter]:
    """List the settings of `reroll show`, which are the further parameters of the kit's `show` and `picture`."""
    found = (each for hook in (kit.show, kit.picture) if hook for each in parameters_of(hook, SHOWN_ARGUMENTS))
    return list({each.name: each for each in found}.values())


def listing(kit: Kit) -> ListedKit:
    """Describe a kit. Where a parameter's values depend on a setting, they are those for the setting's default."""
    settings = {each.name: each.default for each in settings_of(kit)}
    with kits_code():
        conditions: list[ListedCondition] = [
            {
                "name": name,
                "form": signature(name, parameters := parameters_of(condition.holds)),
                "help": " ".join((inspect.getdoc(condition.holds) or "").split()),
                "parameters": [listed_parameter(each, settings) for each in parameters],
            }
            for name, condition in kit.by_name.items()
        ]
        return {
            "name": kit.name,
            "title": kit.title,
            "evidence": kit.evidence,
            "seeds": _seeds(kit),
            "settings": [listed_parameter(each, settings) for each in settings_of(kit)],
            "show_settings": [listed_parameter(each, settings) for each in show_settings_of(kit)],
            "conditions": conditions,
        }


def listed_parameter(parameter: Parameter, settings: Settings) -> ListedParameter:
    allowed, default = parameter.allowed(settings), parameter.default
    listed: ListedParameter = {"name": parameter.name, "type": getattr(parameter.kind, "__name__", "any")}
    if default is not REQUIRED:
        listed["default"] = default if type(default) in (int, float, bool, type(None)) else spelled(default)
    if isinstance(allowed, range):
        listed["range"] = [allowed[0], allowed[-1]]
    elif allowed is not None:
        listed["values"] = list(allowed)
    return listed


def _seeds(kit: Kit) -> str:
    if isinstance(kit.seeds, Text):
        return f"up to {kit.seeds.longest} of {kit.seeds.alphabet}"
    if kit.seeds is not None:
        return f"{kit.seeds[0]}..{kit.seeds[-1]}"
    engine = engine_of(kit, {})
    return f"those of the engine {engine_class(engine).name}" if engine else "numbers"
