"""The reader's layer for lists and tuples.

A stored list is an array of a fixed size, and `Known.lengths` says how much of it is filled. A new sequence, such as
`self.ring[1:] + [x]`, stays a description (`Items`) until it is stored, so that unpacking it needs no array.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from reroll.port.program import (
    GROWTHS_BEFORE_WIDENING,
    Expression,
    PortLimit,
    Untranslatable,
    Variable,
    running_engine_code,
)
from reroll.port.reading.building import (
    arithmetic,
    as_float,
    as_int,
    as_test,
    const,
    joined,
    make,
    narrowed,
    read,
    select,
)
from reroll.port.reading.scope import Scope
from reroll.port.templates import PRIME

# The room in a list whose final length is not known while porting. A port fails with a message when it is full. More
# room would cost time in the languages that clear an array when they make it.
MAX_UNCOUNTED_ITEMS = 256
MAX_ITEMS = 65_536  # The longest array. In C a local one is on the stack, where this many take up to 512 KB.
MAX_KEY_SPAN = 1024  # The keys of a dict must lie this close, or its table would be mostly filler.
MAX_WRITTEN_OUT = 8  # A constant sequence up to this long is written out item by item, and a longer one is a table.
_TALLIES = (-(2**31), 2**31 - 1)  # The range to which `_as_tally` holds a count in a list.
MAX_TALLY_STEP = 2**16  # Larger steps could soon pass 32 bits, so their sums need a mask.
OUTSIDE_THE_LIST = "an index is outside the list"


class Slice(NamedTuple):
    """The bounds in `items[start:stop:step]`. An end that is left out is None."""

    start: Expression | None
    stop: Expression | None
    step: int


class Run(NamedTuple):
    """Consecutive items: `size` elements of an array from `start` on, or else one value `size` times."""

    source: Variable | Expression
    start: int
    size: int

    def at(self, index: Expression) -> Expression:
        """Return the item at this index, which counts from the run's first item and is not checked."""
        if isinstance(self.source, Expression):
            return self.source
        return read(self.source, arithmetic("add", index, const(self.start)))


class Items(NamedTuple):
    """A new sequence that has not been stored yet."""

    parts: tuple[object, ...]  # Runs and single values.
    is_list: bool = False

    @property
    def size(self) -> int:
        return sum(part.size if isinstance(part, Run) else 1 for part in self.parts)


def columns_of(table: object) -> list[tuple[object, ...]]:
    """Return the columns of a constant table of rows, such as `[(5, 1), (3, 2)]`, and nothing for any other value."""
    if type(table) not in (tuple, list) or not isinstance(table, Sequence):
        return []
    if not all(isinstance(row, tuple | list) and len(row) == len(table[0]) for row in table):
        return []
    return list(zip(*table, strict=True))


class Sequences(Scope):
    """Reads, slices, copies and stores the values that are lists or tuples."""

    def frozen(self, value: object) -> object:
        """Copy what a new sequence refers to, so that later stores cannot change it. A stored list stays shared."""
        if not isinstance(value, Items):
            return value
        parts: list[object] = []
        for part in value.parts:
            if isinstance(part, Run) and isinstance(part.source, Variable) and part.source.role != "table":
                parts.append(Run(self.array(Items((part,)), "part"), 0, part.size))
            else:
                parts.append(self.kept(part) if isinstance(part, Expression) else self.frozen(part))
        return Items(tuple(parts), value.is_list)

    def length(self, value: object) -> Expression:
        """Return `len(value)` at this point. For a local array that may be less than its room, `Variable.length`."""
        if type(value) in (tuple, list) and isinstance(value, Sequence):
            return const(len(value))
        if not isinstance(value, Variable):
            return const(self.items(value).size)
        if value.role in ("field", "table"):
            return const(value.length or 0)
        if value not in self.known.lengths:
            raise Untranslatable("it has a list whose length depends on the path taken")
        length = self.known.lengths[value]
        if length.op != "variable":
            return self.known.sharpened(length)
        length = self.known.sharpened(read(length.detail))
        if length.op == "variable" and length.detail.role == "length":
            # A loop may have widened the counter's range, but `append` never goes past the array's end.
            return narrowed(length, 0, max(MAX_UNCOUNTED_ITEMS, value.length or 0))
        return length

    def count_length(self, array: Variable, length: Expression) -> None:
        """Keep the list's length in a new variable of the port from here on."""
        counter = Variable(f"{array.name.rstrip(PRIME)}_length", "int", "length")
        self.assign(counter, length)
        self.known.lengths[array] = read(counter)

    def items(self, value: object) -> Items:
        """Return any sequence of a fixed length as `Items`."""
        if isinstance(value, Items):
            return value
        if isinstance(value, Variable):
            return Items((Run(value, 0, self.constant(self.length(value))),))
        values = _constant_sequence(value)
        if len(values) <= MAX_WRITTEN_OUT:
            return Items(tuple(values))
        return self.items(self.translation.table(values))

    def of_length(self, value: object, count: int) -> object:
        """Give a list whose length is known only in the port this fixed length, after a check. Other values stay."""
        if not isinstance(value, Variable):
            return value
        length = self.length(value)
        if length.lo == length.hi:
            return value
        self.require(make("eq", length, const(count)), f"the list must have {count} items")
        return Items((Run(value, 0, count),), is_list=True)

    def singles(self, value: object) -> list[object]:
        """Return the items of a sequence of a fixed length one by one, with each `Run` written out."""
        values: list[object] = []
        for part in self.items(value).parts:
            if isinstance(part, Run):
                values += [part.at(const(i)) for i in range(part.size)]
            else:
                values.append(part)
        return values

    def sliced(self, value: object, bounds: Slice) -> object:
        """Return a slice of a sequence. Its ends must not draw."""
        ends = (bounds.start, bounds.stop)
        if all(x is None or x.lo == x.hi for x in (self.length(value), *ends)):
            start, stop = (None if end is None else self.constant(end) for end in ends)
            return self._fixed_slice(value, slice(start, stop, bounds.step))
        return self._counted_slice(self.array(value, "items"), bounds)

    def _counted_slice(self, array: Variable, bounds: Slice) -> Variable:
        """Copy a slice into a new array, whose length the port works out as Python's `slice.indices` does."""
        length, step = self.length(array), bounds.step
        # Backwards, a slice may start at the last item and stop before the first.
        lowest = const(0 if step > 0 else -1)
        highest = arithmetic("add", length, lowest)

        def place_of(end: Expression | None, default: Expression) -> Expression:
            """Return the index for one end of the slice: a negative one counts back, and any is cut to the list."""
            if end is None:
                return default
            end = self.simple(end)
            from_the_end = make("max", arithmetic("add", length, end), lowest)
            place = select(make("lt", end, const(0)), from_the_end, make("min", end, highest))
            return self.simple(narrowed(place, lowest.lo, highest.hi))

        if step > 0:
            start = place_of(bounds.start, lowest)
            span = arithmetic("sub", place_of(bounds.stop, highest), start)
        else:
            start = place_of(bounds.start, highest)
            span = arithmetic("sub", start, place_of(bounds.stop, lowest))
        rounded_up = arithmetic("div", arithmetic("add", span, const(abs(step) - 1)), const(abs(step)))
        count = make("max", rounded_up, const(0))
        part = self.new_array("part", count.hi)
        self.count_length(part, count)

        def copy_item(index: Expression) -> None:
            place = arithmetic("add", start, arithmetic("mul", index, const(step)))
            self.store(read(part, index), read(array, narrowed(place, 0, MAX_ITEMS)))

        self.counted(self.length(part), copy_item)
        return part

    def _fixed_slice(self, value: object, bounds: slice) -> object:
        """Return a slice whose ends and length are known while porting. It copies nothing in the port."""
        if not isinstance(value, Variable | Items):
            return _constant_sequence(value)[bounds]
        chosen = range(self.items(value).size)[bounds]
        if isinstance(value, Variable) and chosen.step == 1:
            return Items((Run(value, chosen.start, len(chosen)),), True)
        return Items(tuple(self.singles(value)[bounds]), True)

    def element(self, value: object, index: Expression) -> object:
        """Return `value[index]`. The index must not draw, and must be known to be inside, as after `index_into`."""
        if index.is_const and not isinstance(value, Variable):
            values = self.singles(value) if isinstance(value, Items) else value
            if isinstance(values, Sequence | dict):
                with running_engine_code():
                    return values[index.detail]
        if isinstance(value, dict):
            return self._look_up(value, self.simple(index))
        if columns := columns_of(_as_constant(value)):
            index = self.simple(index)
            return Items(tuple(self.element(column, index) for column in columns))
        array = self.array(value, "items")
        if index.lo < 0:  # A negative index counts from the end.
            from_the_end = arithmetic("add", self.length(array), index)
            index = select(make("lt", index, const(0)), from_the_end, index)
        return read(array, narrowed(index, 0, MAX_ITEMS))

    def index_into(self, value: object, index: Expression) -> Expression:
        """Return the index, after a check that the sequence has such an item. C and JavaScript make no check."""
        if isinstance(value, dict) or (index.is_const and not isinstance(value, Variable)):
            return index  # `element` checks these.
        length = self.length(value)
        if index.within(-length.lo, length.lo - 1):
            return index
        index = self.simple(index)
        is_inside = make("lt", index, length)
        if index.lo < 0:
            is_inside = joined("all", make("le", make("neg", length), index), is_inside)
        self.require(is_inside, OUTSIDE_THE_LIST)
        return narrowed(index, -length.hi, length.hi - 1)

    def _look_up(self, table: dict[object, object], key: Expression) -> object:
        """Return `table[key]` for a constant dict, which becomes a table with a place for each key in its span."""
        keys = [each for each in table if type(each) is int]
        if not keys or len(keys) < len(table) or max(keys) - min(keys) >= MAX_KEY_SPAN:
            raise Untranslatable(f"it has a dict whose keys are not whole numbers within {MAX_KEY_SPAN} of each other")
        span, message = range(min(keys), max(keys) + 1), "the dict has no such key"
        self.require_within(key, (span[0], span[-1]), message)
        place = arithmetic("sub", narrowed(key, span[0], span[-1]), const(span[0]))
        if len(keys) < len(span):
            is_present = self.element([int(each in table) for each in span], place)
            self.require(as_test(self.number(is_present)), message)
        # A missing key's place repeats the first value. It is never read, and does not widen the table's range.
        return self.element([table.get(each, table[keys[0]]) for each in span], place)

    def array(self, value: object, name: str) -> Variable:
        """Return the sequence as an array. A new one is stored under this name, and a constant one becomes a table."""
        if isinstance(value, Variable):
            return value
        if not isinstance(value, Items):
            return self.translation.table(_constant_sequence(value))
        array = self.new_array(name, value.size)
        self.copy(array, value)
        return array

    def new_array(self, name: str, length: int) -> Variable:
        """Declare an array. It keeps its range from pass to pass, since a later store bears on an earlier load."""
        if length > MAX_ITEMS:
            raise Untranslatable(f"it has a list of over {MAX_ITEMS:,} items")
        namesakes = sum(array.name == name for array in self.known.lengths)  # An unrolled loop makes several.
        array = self.function.arrays.setdefault((name, self.line, namesakes), Variable(name, "int", length=0))
        array.length = max(array.length or 0, length)
        self.known.lengths[array] = const(length)
        self.emit("declare", read(array))
        return array

    def store(self, target: Expression, value: Expression) -> None:
        """Store a value in a field, or in an element of an array."""
        variable = target.detail.like or target.detail
        if variable.role == "table":
            raise Untranslatable("it changes a list that is not part of the state")
        if variable.role != "field":
            value = self._as_tally(variable, as_int(value))
            self.translation.grow(variable, value)
        elif variable.kind == "int" and not value.within(*variable.range):
            if value.kind == "float":
                raise Untranslatable(f"it keeps a real in `{variable.name}`")
            value = self.simple(value)
            self.require_within(value, variable.range, f"{variable.name} is out of range")
            value = narrowed(value, *variable.range)
        if target.args and value.acts and target.args[0].reads_memory:
            value = self.kept(value)  # Python computes the value before the index.
        self.emit("assign", target, as_float(value) if variable.kind == "float" else as_int(value))

    def _as_tally(self, array: Variable, value: Expression) -> Expression:
        """Return a value that is to be stored in an array, limited to 32 bits if it is a tally like `counts[i] + 1`.

        All the elements share one range, which a tally makes grow in every pass. A check in the port ends that growth.
        """
        if value.op not in ("add", "sub") or value.kind != "int" or array.growths <= GROWTHS_BEFORE_WIDENING:
            return value
        old, step = value.args
        is_tally = old.range == array.range and old.within(*_TALLIES) and step.within(-MAX_TALLY_STEP, MAX_TALLY_STEP)
        if not is_tally or value.within(*_TALLIES):
            return value
        value = self.kept(value, "tally")
        self.require_within(value, _TALLIES, PortLimit("a tally in a list must fit 32 bits with a sign"))
        return narrowed(value, *_TALLIES)

    def append(self, array: Variable, value: Expression) -> None:
        """Emit `array.append(value)`. Before a loop that appends, `loops` must have arranged for the list's length."""
        # The caller of a helper would not learn the new length of a list that it had passed.
        if array.role in ("field", "table") or array in self.function.parameters:
            raise Untranslatable(f"it changes the length of `{array.name.rstrip(PRIME)}`")
        length, counter = self.length(array), self.known.lengths[array].detail
        is_uncounted = isinstance(counter, Variable) and counter.role == "length"
        if is_uncounted:
            message = PortLimit(f"a list of unknown length may have at most {MAX_UNCOUNTED_ITEMS} items")
            self.require(make("lt", length, const(MAX_UNCOUNTED_ITEMS)), message)
            length = self.length(array)
        array.length = max(array.length or 0, length.hi + 1)
        self.store(read(array, length), value)
        if is_uncounted:
            self.assign(counter, arithmetic("add", length, const(1)))
        else:
            self.known.lengths[array] = arithmetic("add", length, const(1))

    def copy(self, array: Variable, items: Items) -> None:
        """Copy items into the array. They may come from the array itself, as when a shift register moves on."""

        def is_own_run(part: object) -> bool:
            return isinstance(part, Run) and part.source is array

        if sum(map(is_own_run, items.parts)) > 1:  # One could overwrite another, so they go by way of a second array.
            items = self.items(self.array(items, "moved"))
        placed: list[tuple[int, Run | Expression]] = []
        place = 0
        for item in items.parts:
            part = item if isinstance(item, Run) else self.number(item)
            if isinstance(part, Expression) and (array in part.variables or part.acts):
                part = self.kept(part)
            # The array's own run is moved first, before anything overwrites it.
            placed.insert(0 if is_own_run(part) else len(placed), (place, part))
            place += part.size if isinstance(part, Run) else 1
        for place, part in placed:
            if isinstance(part, Expression):
                self.store(read(array, const(place)), part)
            elif part.size:
                self._copy_run(array, place, part)

    def _copy_run(self, array: Variable, place: int, run: Run) -> None:
        """Emit a loop that copies the run into the array, from the index `place` on."""

        def body(index: Expression) -> None:
            self.store(read(array, arithmetic("add", index, const(place))), run.at(index))

        # A run that moves up within its own array is copied from its end, so that no item is overwritten unread.
        self.counted(const(run.size), body, backwards=run.source is array and place > run.start)

    def counted(self, count: Expression, body: Callable[[Expression], None], backwards: bool = False) -> None:
        """Emit a loop over the indexes below `count`. The body may change arrays, but no local variable."""
        # The counter ends one past the indexes: at `count`, or at -1 if it runs backwards.
        counter, known = read(Variable("i", "int", "counter", (-1, count.hi))), self.known
        with self.aside(known) as block:
            body(narrowed(counter, 0, count.hi - 1))
        self.known = known
        if backwards:
            last = arithmetic("sub", count, const(1))
            self.emit("for", counter, last, make("le", const(0), counter), blocks=(block,), detail=-1)
        else:
            self.emit("for", counter, const(0), make("lt", counter, count), blocks=(block,), detail=1)


def _as_constant(value: object) -> object:
    """Turn a literal such as `((0, 1), (1, 0))` back into Python's tuples and numbers, where its items are constant."""
    if isinstance(value, Expression) and value.is_const:
        return value.detail
    if isinstance(value, Items) and not any(isinstance(part, Run) for part in value.parts):
        return tuple(map(_as_constant, value.parts))
    return value


def _constant_sequence(value: object) -> Sequence[object]:
    if not isinstance(value, tuple | list | bytes | range):
        raise Untranslatable("it takes or uses a list, or something else that is not a number")
    return value
