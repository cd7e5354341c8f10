"""What a formula's numbers, operators and functions mean in each engine's language. Kernels compile these too.

An engine's `language` is a key of `LANGUAGES`. To add one, fill in a `dynamic.Table`, or subclass `typed.Typed` if its
operators depend on declared types.
"""

from reroll.rolls.languages import dynamic, others, php, typed
from reroll.rolls.languages.base import FUNCTIONS, Language, Operand
from reroll.rolls.languages.numbers import Type

__all__ = ["FUNCTIONS", "LANGUAGES", "Language", "Operand", "Type"]

LANGUAGES: dict[str, Language] = {
    "python": dynamic.PYTHON,
    "gml": dynamic.GML,
    "gml8": dynamic.GML8,
    "javascript": dynamic.JAVASCRIPT,
    "php": php.PHP(),
    "lua": dynamic.LUA,
    "luajit": dynamic.LUAJIT,
    "pico8": dynamic.PICO8,
    "c": typed.C(long_bits=64),
    "c32": typed.C(long_bits=32),
    "unreal": typed.Unreal(long_bits=32),
    "csharp": typed.CSharp(),
    "java": typed.Java(),
    "gdscript3": typed.GDScript3(),
    "gdscript": typed.GDScript(),
    "ruby": others.RUBY,
    "perl": others.PERL,
    "bash": others.BASH,
    "go": others.GO,
    "pascal": others.PASCAL,
    "basic": others.BASIC,
}
