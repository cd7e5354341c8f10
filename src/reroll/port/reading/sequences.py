"""Lists and tuples. A list is an array of a fixed size, and the values of a tuple are kept apart where they can be."""

from collections.abc import Callable
from typing import Any, NamedTuple

from reroll.port.program import Expression, Untranslatable, Variable
from reroll.port.reading.building import arithmetic, as_float, as_int, const, make, narrowed, read
from reroll.port.reading.scope import Scope

MAX_UNCOUNTED_ITEMS = 8  # items in a list whose final length is not known
MAX_ITEMS = 65_536


class Run(NamedTuple):
    """Part of an array, or else one value again and again."""

    source: Variable | Expression
    start: int
    size: int

    def at(self, index: Expression) -> Expression:
        if isinstance(self.source, Expression):
            return self.source
        return read(self.source, arithmetic("add", index, const(self.start)))


class Items(NamedTuple):
    """A new sequence that has not been stored yet."""

    parts: tuple[Any, ...]  # runs and single values
    is_list: bool = False

    @property
    def size(self) -> int:
        return sum(part.size if isinstance(part, Run) else 1 for part in self.parts)

    @property
    def reads_memory(self) -> bool:
        return any(isinstance(part, Run) or getattr(part, "reads_memory", False) for part in self.parts)


class Sequences(Scope):
    def length(self, value: Any) -> Expression:
        if not isinstance(value, Variable):
            return const(self.items(value).size)
        if value.role in ("field", "table"):
            return const(value.length)
        if value not in self.known.lengths:
            raise Untranslatable("it has a list whose length depends on the path taken")
        length = self.known.lengths[value]
        return self.known.sharpened(read(length.detail) if length.op == "variable" else length)

    def items(self, value: Any) -> Items:
        if isinstance(value, Items):
            return value
        if isinstance(value, Variable):
            return Items((Run(value, 0, self.constant(self.length(value))),))
        if not isinstance(value, tuple | list | bytes | range):
            raise Untranslatable("it takes or uses a list, or something else that is not a number")
        return Items(tuple(value)) if len(value) <= 8 else self.items(self.translation.table(value))

    def singles(self, value: Any) -> list[Any]:
        runs = (
            [part.at(const(i)) for i in range(part.size)] if isinstance(part, Run) else [part]
            for part in self.items(value).parts
        )
        return [single for run in runs for single in run]

    def sliced(self, value: Any, bounds: slice) -> Any:
        if not isinstance(value, Variable | Items):
            return value[bounds]
        chosen = range(self.items(value).size)[bounds]
        if isinstance(value, Variable) and chosen.step == 1:
            return Items((Run(value, chosen.start, len(chosen)),), True)
        return Items(tuple(self.singles(value)[bounds]), True)

    def element(self, value: Any, index: Expression) -> Any:
        if index.is_const and not isinstance(value, Variable):
            return (self.singles(value) if isinstance(value, Items) else value)[index.detail]
        array = self.array(value, "items")
        if index.lo < 0:
            is_from_the_end, index = index.hi < 0, arithmetic("add", self.length(array), index)
            index = index if is_from_the_end else arithmetic("mod", narrowed(index, 0, index.hi), self.length(array))
        return read(array, narrowed(index, 0, MAX_ITEMS))

    def array(self, value: Any, name: str) -> Variable:
        if isinstance(value, Variable):
            return value
        if not isinstance(value, Items):
            self.items(value)
            table: Variable = self.translation.table(value)
            return table
        array = self.new_array(name, value.size)
        self.copy(array, value)
        return array

    def new_array(self, name: str, length: int) -> Variable:
        """Declare an array. It keeps its range from pass to pass, since a later store bears on an earlier load."""
        if length > MAX_ITEMS:
            raise Untranslatable(f"it has a list of over {MAX_ITEMS:,} items")
        place = name, self.line, sum(array.name == name for array in self.known.lengths)
        array = self.function.arrays.setdefault(place, Variable(name, "int", length=0))
        array.length, self.known.lengths[array] = max(array.length or 0, length), const(length)
        self.emit("declare", read(array))
        return array

    def store(self, target: Expression, value: Expression) -> None:
        """Store a value in a field, or in an element of an array."""
        variable = target.detail.like or target.detail
        if variable.role == "table":
            raise Untranslatable("it changes a list that is not part of the state")
        if variable.role != "field":
            self.translation.hold(variable, value := as_int(value))
        elif variable.kind == "int" and not value.within(*variable.range):
            if value.kind == "float":
                raise Untranslatable(f"it keeps a real in `{variable.name}`")
            self.require_within(value := self.simple(value), variable.range, f"{variable.name} is out of range")
            value = narrowed(value, *variable.range)
        if target.args and value.acts and target.args[0].reads_memory:
            value = self.kept(value)
        self.emit("assign", target, as_float(value) if variable.kind == "float" else as_int(value))

    def append(self, array: Variable, value: Expression) -> None:
        length, counter = self.length(array), self.known.lengths[array].detail
        is_uncounted = isinstance(counter, Variable) and counter.role == "length"
        if is_uncounted:
            self.require(make("lt", length, const(MAX_UNCOUNTED_ITEMS)), f"{array.name} is full")
            length = self.length(array)
        array.length = max(array.length or 0, length.hi + 1)
        self.store(read(array, length), value)
        if is_uncounted:
            self.assign(counter, arithmetic("add", length, const(1)))
        else:
            self.known.lengths[array] = arithmetic("add", length, const(1))

    def copy(self, array: Variable, items: Items) -> None:
        """Copy items into the array. They may come from the array itself, as when a shift register moves on."""
        if sum(isinstance(part, Run) and part.source is array for part in items.parts) > 1:
            items = self.items(self.array(items, "moved"))
        parts = [part if isinstance(part, Run) else self.number(part) for part in items.parts]
        parts = [self.kept(p) if isinstance(p, Expression) and (array in p.variables or p.acts) else p for p in parts]
        places = [Items(tuple(parts[:number])).size for number in range(len(parts))]
        is_own = [isinstance(part, Run) and part.source is array for part in parts]
        for _, place, part in sorted(zip(is_own, places, parts, strict=True), key=lambda each: not each[0]):
            if not isinstance(part, Run):
                self.store(read(array, const(place)), part)
            elif part.size:
                self._copy_run(array, place, part)

    def _copy_run(self, array: Variable, place: int, run: Run) -> None:
        def body(index: Expression) -> None:
            self.store(read(array, arithmetic("add", index, const(place))), run.at(index))

        self.counted(run.size, body, backwards=run.source is array and place > run.start)

    def counted(self, count: int, body: Callable[[Expression], None], backwards: bool = False) -> None:
        """A loop whose body changes no variable of the source's."""
        counter, known = read(Variable("i", "int", "counter", (-1, count))), self.known
        with self.aside(known) as block:
            body(narrowed(counter, 0, count - 1))
        test = make("le", const(0), counter) if backwards else make("lt", counter, const(count))
        self.known = known
        self.emit("for", counter, const((count - 1) * backwards), test, blocks=(block,), detail=1 - 2 * backwards)
