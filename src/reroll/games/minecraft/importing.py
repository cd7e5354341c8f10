"""Making a version's file from the reports that the game's own data generator writes. `version` reads the file.

Nearly all of the file is the biomes' boxes. They are written as rows of text, with a column for each parameter. A
column is a list of spans such as `-4500..-1500,2000..5500`, and a row stands for a box for each choice of one span from
every column. Merging the game's boxes into such rows keeps the file small.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reroll.errors import RerollError
from reroll.files import read_text
from reroll.games.minecraft.boxes import PARAMETERS, UNIT, Span
from reroll.games.minecraft.spline import COORDINATES
from reroll.games.minecraft.version import FORMAT, NOISES, OLDEST, number_of, rules_of

MAX_REPORT_BYTES = 2**26
WIDTH = 120  # the most characters in a line of the file

Row = tuple[tuple[Span, ...], ...]  # for each parameter, the spans that it may lie in


def import_version(generated: str | Path, name: str, source: str = "") -> str:
    """Return the text of a version's file. `generated` is the generator's folder, and `name` is like "1.21.5"."""
    if (number := number_of(name)) is None or number < OLDEST:
        raise RerollError(f'"{name}" is not the number of a release from 1.18.2 on, such as 1.21.5.')
    try:
        reports = _Reports(Path(generated))
        data = {
            "format": FORMAT,
            "name": name,
            "source": source or f"The data generator of Minecraft Java Edition {name}",
            "rules": rules_of(number)._asdict(),
            "noises": {noise: reports.noise(noise) for noise in NOISES},
            "placements": dict(reports.placements()),
            "structure_biomes": dict(reports.structure_biomes()),
            "columns": [*PARAMETERS, "offset"],
            "overworld": _rows_by_biome(reports.biomes("overworld", "overworld")),
            "nether": _rows_by_biome(reports.biomes("nether", "the_nether")),
            "land": _spline(reports.land()),
        }
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration) as error:
        raise RerollError(f"The reports in {generated} have a form that Reroll does not know ({error!r}).") from None
    return _laid_out(data, "") + "\n"


class _Reports:
    """The files that the data generator wrote, whose layout changed after 1.18.2."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.data = folder, folder / "data/minecraft"
        self.old = folder / "reports/worldgen/minecraft"  # where 1.18.2 has most things
        self.is_old = self.old.is_dir()
        self.worldgen = (self.old if self.is_old else self.data) / "worldgen"
        if not self.worldgen.is_dir():
            raise RerollError(
                f"{folder} has no {self.worldgen.relative_to(folder)}. Run the data generator with --all."
            )

    def noise(self, name: str) -> list[object]:
        noise = _read(self.worldgen / f"noise/{name}.json")
        return [noise["firstOctave"], noise["amplitudes"]]

    def biomes(self, preset: str, dimension: str) -> Any:
        if self.is_old:
            return _read(self.old / f"dimension/{dimension}.json")["generator"]["biome_source"]["biomes"]
        return _read(self.folder / f"reports/biome_parameters/minecraft/{preset}.json")["biomes"]

    def land(self) -> object:
        """Return the spline that gives the height of the land."""
        if self.is_old:
            return _read(self.worldgen / "noise_settings/overworld.json")["noise"]["terrain_shaper"]["offset"]
        return next(_splines_in(_read(self.worldgen / "density_function/overworld/offset.json")))

    def placements(self) -> Iterator[tuple[str, list[object]]]:
        """Yield each structure set that is spread over regions, with the fields of its `Structure`."""
        for path in sorted(self.worldgen.glob("structure_set/*.json")):
            if "spacing" in (placement := _read(path)["placement"]):
                numbers = [placement[key] for key in ("salt", "spacing", "separation")]
                yield path.stem, [*numbers, placement.get("spread_type") == "triangular"]

    def structure_biomes(self) -> Iterator[tuple[str, str]]:
        """Yield each structure with the names of the biomes that it may stand in, joined by spaces."""
        folder = self.worldgen / ("configured_structure_feature" if self.is_old else "structure")
        for path in sorted(folder.glob("*.json")):
            # A stronghold may stand in any biome. What matters is the biomes towards which it moves.
            is_sought = path.stem == "stronghold" and not self.is_old
            biomes = "#minecraft:stronghold_biased_to" if is_sought else _read(path)["biomes"]
            yield path.stem, " ".join(sorted(self._expanded(biomes)))

    def _expanded(self, biomes: str | list[str]) -> set[str]:
        """Return the names of these biomes, with each "#tag" replaced by its members."""
        if isinstance(biomes, list):
            return {name for each in biomes for name in self._expanded(each)}
        if biomes.startswith("#"):
            return self._expanded(_read(self.data / f"tags/worldgen/biome/{_short(biomes[1:])}.json")["values"])
        return {_short(biomes)}


def _read(path: Path) -> Any:
    return json.loads(read_text(path, MAX_REPORT_BYTES))


def _short(name: str) -> str:
    return name.removeprefix("minecraft:")


def _splines_in(function: object) -> Iterator[object]:
    """Yield the splines in a density function's JSON, the outermost first."""
    if isinstance(function, dict):
        if "points" in function:
            yield function
        for part in function.values():
            yield from _splines_in(part)


def _spline(spline: object) -> object:
    """Convert a spline's JSON to the nested lists that `knots_of` reads. A plain number stays as it is."""
    if not isinstance(spline, dict):
        return spline
    name = spline["coordinate"].rpartition("/")[2].removesuffix("_folded")
    points = ([point["location"], point["derivative"], _spline(point["value"])] for point in spline["points"])
    return [COORDINATES[COORDINATES.index(name)], *points]  # `index` refuses an unknown coordinate


def _rows_by_biome(entries: list[Any]) -> dict[str, list[str]]:
    rows: dict[str, list[Row]] = defaultdict(list)
    for entry in entries:
        parameters = entry["parameters"]
        rows[_short(entry["biome"])].append(tuple((_span(parameters[name]),) for name in (*PARAMETERS, "offset")))
    return {name: [" ".join(map(_spelt, row)) for row in _merged(rows[name])] for name in sorted(rows)}


def _span(value: float | list[float]) -> Span:
    low, high = value if isinstance(value, list) else (value, value)
    return _whole(low), _whole(high)


def _whole(value: float) -> int:
    """Recover the whole number that the game wrote divided by 10,000. `quantized` truncates, and could lose 1."""
    return round(value * UNIT)


def _merged(rows: list[Row]) -> list[Row]:
    """Merge rows that differ in only one parameter. The result covers the same climates, so no distance changes."""
    while True:
        before = len(rows)
        for column in reversed(range(len(PARAMETERS))):
            spans: dict[tuple[Row, Row], list[Span]] = defaultdict(list)
            for row in rows:
                spans[row[:column], row[column + 1 :]] += row[column]
            rows = [(*left, _joined(each), *right) for (left, right), each in spans.items()]
        if len(rows) == before:
            return sorted(rows)


def _joined(spans: list[Span]) -> tuple[Span, ...]:
    """Sort the spans, and join those that touch or overlap."""
    joined: list[Span] = []
    for low, high in sorted(spans):
        if joined and low <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(high, joined[-1][1])
        else:
            joined.append((low, high))
    return tuple(joined)


def _spelt(spans: tuple[Span, ...]) -> str:
    return ",".join(str(low) if low == high else f"{low}..{high}" for low, high in spans)


def _laid_out(value: object, indent: str) -> str:
    """Write JSON in which each value that fits on a line is kept on one line."""
    text, inner = json.dumps(value), indent + " "
    if len(indent + text) <= WIDTH or not isinstance(value, dict | list):
        return text
    if isinstance(value, dict):
        lines = [f"{inner}{json.dumps(key)}: {_laid_out(each, inner)}" for key, each in value.items()]
    else:
        lines = [inner + _laid_out(each, inner) for each in value]
    return text[0] + "\n" + ",\n".join(lines) + "\n" + indent + text[-1]
