"""The drop-in tracer for GameMaker: `tracer.gml`, and a hook for each function that draws or seeds."""

from importlib.resources import files
from string import Template
from typing import NamedTuple

from reroll.errors import RerollError
from reroll.options import option

RECORDS = 8192  # that the ring buffer holds by default, as YAL's random_log does
MAX_RECORDS = 1_000_000


class Hook(NamedTuple):
    kind: str  # of the event in the trace
    least: int  # the fewest arguments that the function takes
    most: int  # the most that the hook passes directly. GameMaker will not compile a call with more than it takes.


def _each(names: str, kind: str, least: int, most: int | None = None) -> dict[str, Hook]:
    return dict.fromkeys(names.split(), Hook(kind, least, most or least))


HOOKS = (
    _each("random_set_seed", "seed", 0, 1)
    | _each("randomize randomise", "entropy", 0)
    | _each("random_get_seed", "note", 0)
    | _each("random irandom ds_list_shuffle ds_grid_shuffle part_system_update", "draw", 1)
    | _each("random_range irandom_range move_random", "draw", 2)
    | _each("choose", "draw", 0, 16)
    | _each("array_shuffle array_shuffle_ext", "draw", 1, 3)
    | _each("effect_create_above effect_create_below part_particles_create", "draw", 5)
    | _each("effect_create_layer effect_create_depth", "draw", 6)
    | _each("part_particles_create_colour part_particles_create_color", "draw", 6)
    | _each("part_particles_burst part_emitter_burst", "draw", 4)
)
OLD_HOOKS = (
    _each("action_move action_move_random", "draw", 2)
    | _each("action_if_dice", "draw", 1)
    | _each("action_create_object_random", "draw", 6)
)
_ABOUT_OLD = """
// Drag-and-drop actions of older games. If the project has compatibility scripts of these names, delete all from here
// on: those scripts call the functions above, which are hooked already.
"""


def tracer(records: int = RECORDS) -> str:
    """Return the GML script, with a ring buffer of this many records."""
    if not 1 <= records <= MAX_RECORDS:
        raise RerollError(f"{option('last')} must be from 1 to {MAX_RECORDS:,}.")
    core = Template(files(__package__).joinpath("tracer.gml").read_text("utf-8")).substitute(records=records)
    hooks, old = ("".join(_hook(*each) for each in table.items()) for table in (HOOKS, OLD_HOOKS))
    return core + hooks + _ABOUT_OLD + old


def _hook(name: str, hook: Hook) -> str:
    """The GML that hooks a function.

    The first macro hides the built-in. The second, which names it, still reaches it.
    """

    def real_call(count: int) -> str:
        return f"reroll_real_{name}({', '.join(f'_given[{i}]' for i in range(count))})"

    if hook.least == hook.most:
        parameters = ", ".join(f"_a{i}" for i in range(hook.most))
        gathering = [f"var _given = [{parameters}];"]
        calling = [f"var _result = {real_call(hook.most)};"]
    else:
        parameters = ""
        gathering = [
            "var _given = array_create(argument_count, 0);",
            "for (var _i = 0; _i < argument_count; _i++) _given[_i] = argument[_i];",
        ]
        counts = range(max(hook.least, 1), hook.most + 1)
        calling = [
            "var _result;",
            "switch (argument_count) {",
            *(f"    case {count}: _result = {real_call(count)}; break;" for count in counts),
            f"    default: _result = script_execute_ext(reroll_real_{name}, _given);",
            "}",
        ]
    logged_arguments, logged_result = "_given", "_result"
    if name == "ds_list_shuffle":  # It is given only the list's id, and shuffles in place.
        logged_arguments, logged_result = "[reroll_list(_a0)]", "reroll_list(_a0)"
    elif name == "array_shuffle_ext":  # It shuffles in place.
        logged_result = "_given[0]"
    elif hook.kind == "entropy":
        logged_result = "reroll_real_random_get_seed()"
    lines = [
        *gathering,
        f'var _call = reroll_call("{name}", {logged_arguments});',
        *calling,
        f'reroll_record("{hook.kind}", _call, {logged_result});',
        "return _result;",
    ]
    body = "".join(f"    {line}\n" for line in lines)
    macros = f"#macro {name} reroll_hook_{name}\n#macro reroll_real_{name} {name}"
    return f"\n{macros}\nfunction reroll_hook_{name}({parameters}) {{\n{body}}}\n"
