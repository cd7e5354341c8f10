"""The table under a dict or a set. `Table` hands each operation to the table's form, which `TableForm` describes.

The compiler first assumes the best of a table: that its keys never change, or that it only grows. A method that breaks
an assumption calls `rule_out`. That acts at compile time, wherever the method is reachable: the table gets a more
general form, and all the code that uses it is compiled again.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from reroll.compiler.frontend.models.primitives import (
    FIXED,
    ONLY_GROWS,
    admit_key,
    any_order,
    as_size,
    describe,
    form,
    is_unchanged_since,
    rule_out,
)
from reroll.compiler.frontend.models.protocols import Entry


class Table:
    """A table of keys. Its fields are those that its form declares, such as `bit_tables.BitTable`."""

    has_values = False

    if TYPE_CHECKING:  # which fields exist is known only once the compiler has chosen the form

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: object) -> None: ...

    def start(self) -> None:
        """Make the table empty."""
        rule_out(self, FIXED)
        describe(self)
        form(self).start(self)

    def count(self) -> int:
        return form(self).count(self)

    def find(self, key: object) -> int:
        """Return the key's place, or -1."""
        return form(self).find(self, key)

    def insert(self, key: object) -> int:
        """Add the key if it is new. For a dict, return its place, where the caller must set a value."""
        rule_out(self, FIXED)
        key = admit_key(self, key)  # which may change the form
        return form(self).put(self, key)

    def is_empty(self) -> bool:
        return form(self).is_empty(self)

    def in_any_order(self) -> Iterator[object]:
        """Yield the keys, for a model that is sure not to depend on their order."""
        for key, _ in form(self).entries(self):
            yield key

    def let_shrink(self) -> None:
        """Rule out the forms that cannot remove a key.

        Call this before `find`, since places differ from form to form.
        """
        rule_out(self, FIXED)
        rule_out(self, ONLY_GROWS)

    def entries_unless_order_is_seen(self) -> Iterator[Entry]:
        """Return the keys with their places, for a loop of the user's, assuming that their order does not matter.

        `commuting` checks the loop afterwards. If the order does matter, `is_order_seen` becomes true and the caller is
        compiled again.
        """
        return _entries_since(self, as_size(self.count()))


def _entries_since(table: Table, count: int) -> Iterator[Entry]:
    """Yield the entries of a table that had `count` keys when its iterator was made."""
    if not is_unchanged_since(count) and table.count() != count:
        raise RuntimeError  # Python's "changed size during iteration"
    yield from any_order(table, form(table).entries)
