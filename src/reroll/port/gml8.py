"""Writes scripts for Game Maker 8 that step a 32-bit congruential generator forward and back.

Its only numbers are doubles, so these come from templates, and not from the engine's Python.
"""

from reroll.engines import Engine
from reroll.engines.analysis.structure import affine_step, any_generator
from reroll.errors import RerollError
from reroll.port.source_file import prefix_of
from reroll.port.writing import plain

_STEP = """\
#define {prefix}{name}
// {prefix}{name}(state) gives the state one draw {when}, from 0 to 4294967295, for {title}.
// Each half of the state is multiplied by itself, so that no number needs over 53 bits.
var state, low, high;
state = (argument0 + 4294967296) mod 4294967296;
low = state mod 65536;
high = (state - low) / 65536;
return (low * {multiplier} + ((high * {multiplier}) mod 65536) * 65536 + {increment}) mod 4294967296;
"""
_OWN_SEED = """\
#define {prefix}seed_{name}
// Moves the game's own generator one draw {when}.
var state;
state = {prefix}{name}(random_get_seed());
if (state >= 2147483648) {{
    state -= 4294967296;
}}
random_set_seed(state);
"""
# The self-test's states: the ends of the signed and unsigned ranges, and the one from which gm8 steps to 0.
_STATES = (0, 1, 152, 649090867, 2**31 - 1, 2**31, 2**32 - 1)


def scripts(engine: type[Engine], self_test: bool) -> str:
    """Return the scripts, in the form that Game Maker 8 imports."""
    step, prefix = affine_step(engine), prefix_of(engine)
    if not step or step.bits != 32:
        raise RerollError(f"gml8 is for 32-bit linear congruential generators, such as gm8, and not {engine.name}.")
    parts = []
    for name, when, each in (("next", "later", step), ("previous", "earlier", step.power(-1))):
        given = {"prefix": prefix, "name": name, "when": when, "title": plain(engine.name)}
        parts.append(_STEP.format(**given, multiplier=each.multiplier, increment=each.increment))
        if engine.language == "gml8":
            parts.append(_OWN_SEED.format(**given))
    if self_test:
        lines = [
            f"#define {prefix}self_test",
            "// Returns how many values are wrong.",
            "var failures;",
            "failures = 0;",
        ]
        for before in _STATES:
            rng = any_generator(engine, before)
            rng.draw()
            lines.append(f"failures += {prefix}next({before}) != {rng.packed};")
            lines.append(f"failures += {prefix}previous({rng.packed}) != {before};")
        parts.append("\n".join([*lines, "return failures;\n"]))
    return "\n".join(parts)
