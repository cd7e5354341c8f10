"""The calls that are hooked, and the tracer's source."""

from pathlib import Path
from typing import NamedTuple

FOLDER = ".reroll"  # in the copy of the project
# A preloaded resource is one object for all scripts. Unlike an autoload it is there in static functions and in the
# `_init` of a `-s` script, and it adds no child to the root, where games look for their scene by its index.
TRACER = f'preload("res://{FOLDER}/tracer.tres")'

# By Godot's version and a draw's name: its arguments and then its result. As in `struct`, q is an integer and d a real.
GLOBAL_DRAWS = {
    3: {"randi": "q", "randf": "d", "rand_range": "ddd"},
    4: {"randi": "q", "randf": "d", "randi_range": "qqq", "randf_range": "ddd", "randfn": "ddd"},
}
METHOD_DRAWS = {"randi": "q", "randf": "d", "randi_range": "qqq", "randf_range": "ddd", "randfn": "ddd"}

# By a function of OS or Time: the tracer's function, and the microseconds in its unit.
CLOCKS = {
    "get_ticks_usec": ("ticks", 1),
    "get_ticks_msec": ("ticks", 1000),
    "get_system_time_msecs": ("whole_time", 1000),
    "get_system_time_secs": ("whole_time", 10**6),
    "get_unix_time": ("whole_time", 10**6),
    "get_unix_time_from_system": ("real_time", 10**6),
    **{f"get_{part}": ("date_fields", 0) for part in ("date", "time", "datetime")},
    **{f"get_{part}_dict_from_system": ("date_fields", 0) for part in ("date", "time", "datetime")},
    **{f"get_{part}_string_from_system": ("date_text", 0) for part in ("date", "time", "datetime")},
}

_RESOURCE = f"""[gd_resource type="Resource" load_steps=2 format=2]

[ext_resource path="res://{FOLDER}/tracer.gd" type="Script" id=1]

[resource]
script = ExtResource( 1 )
"""


class Site(NamedTuple):
    """A rewritten call. The tracer knows it by its index."""

    place: str  # as `file:line`
    function: str  # the one that it is in
    name: str  # of what it calls
    layout: str = ""  # of a draw's numbers


def install(project: Path, version: int) -> None:
    """Write the tracer into the project's copy: its common part, its version's part, and a function for each draw."""
    parts = [Path(__file__).with_name(name).read_text("utf-8") for name in ("tracer.gd", f"godot{version}.gd")]
    parts += [_draw(name, layout, is_method=False) for name, layout in GLOBAL_DRAWS[version].items()]
    parts += [_draw(name, layout, is_method=True) for name, layout in METHOD_DRAWS.items()]
    (project / FOLDER).mkdir(exist_ok=True)
    (project / FOLDER / "tracer.gd").write_text("\n\n".join(parts), "utf-8")
    (project / FOLDER / "tracer.tres").write_text(_RESOURCE, "utf-8")


def _draw(name: str, layout: str, is_method: bool) -> str:
    """Return the GDScript function that makes one kind of draw and writes its record, as records.py reads it.

    It is named `m_NAME` for a generator's method and `g_NAME` for a global function. It is written out in full, since a
    further call would cost as much as the rest.
    """
    arguments = ["a", "b"][: len(layout) - 1]
    call, returned = f"{name}({', '.join(arguments)})", "int" if layout[-1] == "q" else "float"
    if is_method:
        parameters = ["site", "generator", *(["a = 0.0", "b = 1.0"] if name == "randfn" else arguments)]
        body = [
            f"var result = generator.{call}",
            "if not (generator is RandomNumberGenerator): return result",
            "var stream = streams.get(generator.get_instance_id())",
            "site += stream if stream else _stream(site, generator)",
        ]
    else:
        parameters = ["site", *arguments]
        body = ["if is_unseeded: _first_draw(site)", f"var result = {call}"]
    stores = [
        f"file.store_{'64' if kind == 'q' else 'double'}({value})"
        for kind, value in zip(f"q{layout}", ["site", *arguments, "result"], strict=True)
    ]
    head = f"func {'m' if is_method else 'g'}_{name}({', '.join(parameters)}) -> {returned}:"
    return "\n\t".join([head, *body, "lock.lock()", *stores, "lock.unlock()", "return result"]) + "\n"
