"""The `Interpreter`, which completes the machine with calls of anything that can be called.

`call` takes the callables that depend on the seed, and `_call_constant` the real ones. Each is reduced step by step to
a function in Python (`functions`), a built-in (`library`) or a class (`objects`).

The class is built in layers: `Machine`, then `Evaluator` (`expressions`), then `Executor` (`statements`), and then
this. To support a new kind of callable, add a case that unwraps it and goes back to `call`, as that of
`functools.partial` does. The order of the cases matters. `library.knows` comes before the cases for methods, functions
and classes, so that a model or an intrinsic wins over a function's own source. A new built-in function belongs in
`library`.
"""

import functools
import inspect
import operator
import random
from collections.abc import Callable
from dataclasses import replace
from types import BuiltinFunctionType, FunctionType, MethodType, MethodWrapperType, ModuleType
from typing import Any, is_typeddict

from reroll.compiler.errors import Unpredictable, Unsupported
from reroll.compiler.frontend.control import cached_calls, formulas, functions
from reroll.compiler.frontend.control.statements import Executor
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.cases import by_cases, for_each_option
from reroll.compiler.frontend.core.frames import Mode
from reroll.compiler.frontend.core.symbols import Primitive, Value, is_concrete
from reroll.compiler.frontend.core.values import (
    Choice,
    Code,
    Generating,
    LocalFunction,
    Record,
    SharedChange,
    Union,
    Virtual,
    class_of,
)
from reroll.compiler.frontend.operations import closed_forms, library, objects
from reroll.compiler.frontend.operations.sequences import item_at, length, special
from reroll.compiler.frontend.reading.data_model import (
    CachedFunction,
    is_standard,
    is_unseeded_generator,
    is_written,
    member_of,
    partial_arguments,
)
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.types import ASCII, UNICODE
from reroll.compiler_hints import STAND_INS

MAX_SPREAD = 8  # arguments from a list whose length varies, where each length needs a call of its own


_GETTERS = (operator.itemgetter, operator.attrgetter)


class Interpreter(Executor):
    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Any:
        if isinstance(function, Union | Choice):  # the arguments will be used on several paths
            args = self.solid_parts(args)
            keywords = {name: self.solid(value) for name, value in keywords.items()}
        if isinstance(function, Union):
            return self.spread(function, lambda member: self.call(member, *args, **keywords))
        if isinstance(function, Choice):
            if not keywords and formulas.can_tabulate(self, function, refined := tuple(map(self.refined, args))):
                return by_cases(self, operator.call, function, *refined)
            return for_each_option(self, function, lambda option: self.call(option, *args, **keywords))
        if isinstance(function, Primitive):
            return function.function(self, *args)
        if isinstance(function, objects.Dispatch):
            return function.call(self, *args, **keywords)
        if isinstance(function, Record) and function.form is MethodType:
            return self.call(*function.parts, *args, **keywords)
        if isinstance(function, LocalFunction) or (isinstance(function, Record) and isinstance(function.form, Code)):
            return functions.call_function(self, function, args, keywords)
        if not isinstance(function, FunctionType | type) and (method := special(function, "__call__")):
            return self.call(method, function, *args, **keywords)
        if not is_concrete(function) or not callable(function):
            self.misuse(function)
        return self._call_constant(function, args, keywords)

    def call_with_list(self, function: Value, arguments: Value, keywords: dict[str, Value]) -> Value:
        """Call `function(*arguments)`, where the list's length depends on the seed.

        A function whose `*args` takes the whole list gets it as one tuple. Any other is called once for each length.
        """
        keywords = {name: self.solid(value) for name, value in keywords.items()}
        target, *given = function.parts if isinstance(function, Record) and function.form is MethodType else (function,)
        if is_written(target) and target not in STAND_INS and not library.knows(target):
            code = target.__code__
            if code.co_flags & inspect.CO_VARARGS and code.co_argcount == len(given):  # `*args` takes the whole list
                rest = functions.Rest(self.call(tuple, arguments))
                return functions.call_function(self, target, (*given, rest), keywords)

        def call_with(count: int) -> Value:
            items = (item_at(self, arguments, position) for position in range(count))
            return self.call(function, *items, **keywords)

        count = self.confine(self.graph.node(length(self, arguments)), 0, MAX_SPREAD, what="* spreads a long list")
        counts = range(count.lo, count.hi + 1)
        cases = {each: functools.partial(self.at, each, functools.partial(call_with, each)) for each in counts}
        return self.switch(count, cases)

    def _call_constant(self, function: Any, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
        owner = getattr(function, "__self__", None)
        _refuse_shared_generator(function, owner, args)
        if isinstance(function, functools.partial):
            return self.call(function.func, *partial_arguments(function, args), **function.keywords | keywords)
        if isinstance(function, _GETTERS):  # make it again through its model, from the arguments that it pickles
            return self.call(self.call(type(function), *function.__reduce__()[1]), *args, **keywords)
        if library.knows(function):
            return library.call(self, function, args, keywords)
        if isinstance(function, MethodType):
            return self.call(function.__func__, owner, *args, **keywords)
        is_bound = not isinstance(owner, ModuleType | type | None)
        # `TABLE.get` is called as `dict.get(TABLE)`. The `__self__` of a plain built-in is its module.
        if is_bound and isinstance(function, BuiltinFunctionType | MethodWrapperType):
            return self.call(member_of(type(owner).__mro__, function.__name__), owner, *args, **keywords)
        if isinstance(function, CachedFunction):
            return cached_calls.call(self, function, args, keywords)
        if isinstance(function, FunctionType):
            return self._call_written(function, args, keywords)
        if is_typeddict(function):
            return self.call(dict, *args, **keywords)
        if isinstance(function, type) and function.__module__ not in ("builtins", "itertools"):
            return objects.instantiate(self, function, args, keywords)
        raise library.refusal(function)

    def _call_written(self, function: FunctionType, args: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
        """Call a real function that is written in Python, or whatever stands in for it."""
        if function in STAND_INS:
            return self.in_mode(Mode.SILENT, functools.partial(self.call, STAND_INS[function], *args, **keywords))
        if not keywords and (model := closed_forms.stand_in(self, function, args)):
            return self.call(*model, *args)
        if function.__code__.co_filename.startswith("<string") and function.__name__ == "__init__":  # a dataclass's
            owner = next(cls for cls in class_of(args[0]).__mro__ if vars(cls).get("__init__") is function)
            objects.initialise(self, args[0], owner, args[1:], keywords)
            return None
        if function.__name__ == "_replace" and is_standard(function):
            return objects.replace(self, *args, **keywords)
        if is_standard(function) and function.__module__.partition(".")[0] not in library.READABLE_MODULES:
            raise library.refusal(function)
        return functions.call_function(self, function, args, keywords)

    def spell(self, letters: list[str | Node], alphabet: str) -> Value:
        """Build a string. Each node among the letters is an index into the alphabet."""
        codes = dict(enumerate(map(ord, alphabet)))
        items = tuple(layout.look_up(self, each, codes) if isinstance(each, Node) else ord(each) for each in letters)
        is_ascii = all(self.graph.node(item).hi <= ASCII.hi for item in items)
        return replace(layout.in_memory(self, items, ASCII if is_ascii else UNICODE), cls=str)

    def run_generator(self, generator: Generating, visit: Callable[[Value], object]) -> None:
        functions.run_generator(self, generator, visit)

    def solidify(self, value: Virtual) -> Value:
        return functions.solidify(self, value)


def _refuse_shared_generator(function: Value, owner: Value, args: tuple[Value, ...]) -> None:
    """Refuse a call on a real generator of `random` or NumPy. It was made outside the filter, so all seeds share it."""
    generator = next((each for each in (owner, *args[:1]) if isinstance(each, random.Random)), owner)
    if is_unseeded_generator(generator):
        if getattr(function, "__name__", "") == "seed":
            raise Unsupported("seeding a shared generator", "make a `random.Random(seed)` inside the filter")
        raise Unpredictable
    if isinstance(generator, random.Random):
        raise SharedChange
