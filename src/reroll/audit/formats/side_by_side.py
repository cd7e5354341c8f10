"""Tables with the same headings that stand side by side, read as one above the other."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest

from reroll.audit.dice import dice_in
from reroll.audit.formats.sheets import cell_of, has_role
from reroll.tables import Row, Table


def stacked(table: Table, note: Callable[[str], None]) -> Table:
    """The tables one above the other or, if there are not several side by side, the table itself.

    A heading that comes once belongs to all the tables. Any other must come once for each. So the headings
    "Round, Roll, Mod, Roll, Mod" give the shared column 0, and the blocks (1, 2) and (3, 4).
    """
    names = [heading.casefold() for heading in table.headings]
    repeats = Counter(filter(None, names))
    repeated = [[at for at, name in enumerate(names) if name == each] for each in repeats if repeats[each] > 1]
    shared = [at for at, name in enumerate(names) if repeats[name] == 1]
    shares_results = any(has_role(names[at], "result", "natural") for at in shared)  # each roll would come again
    if len(set(map(len, repeated))) != 1 or shares_results or len(shared) > len(repeated):
        return table
    note(f"{table.label} has {len(repeated[0])} tables side by side, which are read in turn.")
    return _Stacked(table, shared, list(zip(*repeated, strict=True)))


class _Stacked(Table):
    """Each row gets further cells: the title above its own table, and the dice that the title names."""

    def __init__(self, table: Table, shared: list[int], blocks: list[tuple[int, ...]]) -> None:
        """`shared` are the columns that belong to all the tables, and `blocks` has the columns of each."""
        vars(self).update(vars(table))  # it is the same text, with other rows and headings
        self._table, self._shared, self._blocks = table, shared, blocks
        above = ([cell for cell in row.cells if cell] for row in reversed(table.titles[:-1]))
        numbered = [f"table {number}" for number, _ in enumerate(blocks, 1)]
        titles = next((cells for cells in above if len(cells) == len(blocks)), numbered)
        own = [table.headings[at] for at in (*shared, *blocks[0])]
        has_players = any(has_role(name, "player", "name") for name in own)
        added = {"group" if has_players else "player": titles}  # each new heading, with its cell for each table
        dice = list(map(dice_in, titles))
        if all(dice):
            added["dice"] = list(map(str, dice))
        self._labels = list(zip(*added.values(), strict=True))
        self.headings, self.width = [*own, *added], len(own) + len(added)
        parts = (self._part(table.sample, number) for number in range(len(blocks)))
        self.sample = [row for rows in zip_longest(*parts) for row in rows if row]

    def rows(self) -> Iterator[Row]:
        for number in range(len(self._blocks)):
            yield from self._part(self._table.rows(), number)

    def _part(self, rows: Iterator[Row] | list[Row], number: int) -> Iterator[Row]:
        """Yield the rows of the table with this number, without its empty ones."""
        for row in rows:
            if any(own := [cell_of(row, at) for at in self._blocks[number]]):
                yield row._replace(cells=[*(cell_of(row, at) for at in self._shared), *own, *self._labels[number]])
