"""Workbooks of Excel and LibreOffice. Each sheet is read as the CSV that it would be saved as."""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator

from reroll.audit.dice import dice_in
from reroll.audit.formats.log import Layout, Reason, Risk, RollLog
from reroll.audit.formats.source import Source
from reroll.audit.samples import MAX_BYTES
from reroll.errors import RerollError, shorten
from reroll.options import option
from reroll.tables import NUMBER

MAX_UNPACKED = 128 * 2**20  # about 2 million cells
MAX_CELLS = 10_000_000  # from a sheet's first cell to its last. The library takes 32 bytes for each, even if empty
MAX_NOTES, MAX_FIGURES = 20, 3  # a sheet with no more rows and numbers is no log, and not even the tally of a d4

_ON_OTHER_SHEETS = Reason("sheets that have only a few notes", Risk.NONE)
_ADDRESS = re.compile(rb"""\br\s*=\s*["']([A-Za-z]*)(\d{1,10})""")  # xlsx's r="B7" of a cell, or r="7" of a row
_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])[^>]*")  # an opening tag of ods
_REPEATS = re.compile(rb"-repeated\W+(\d{1,10})")  # as in number-rows-repeated="20"


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\3\4")  # both kinds are zip files


def read(data: bytes, label: str, layout: Layout, read_sheet: Callable[[Source], RollLog]) -> RollLog:
    """Read a workbook's sheets with `read_sheet`, and join them if they are laid out alike. Otherwise ask for one.

    Each sheet is a group, unless it names its players.
    """
    texts = dict(_sheets(data, label))
    if not texts:
        raise RerollError(f"{label} has only empty sheets.")
    names = ", ".join(f'"{shorten(name)}"' for name in texts)
    question = RerollError(f"{label} has the sheets {names}. Name the one to judge with {option('sheet')}.")
    notes = [] if layout.sheet else [name for name, text in texts.items() if _has_only_notes(text)]
    if layout.sheet:
        chosen = [name for name in texts if name.casefold() == layout.sheet.casefold()]
    else:
        chosen = [name for name in texts if name not in notes] or list(texts)
    if not chosen:
        raise question
    sources = {name: Source(texts[name], f'{label}, sheet "{shorten(name)}"', layout) for name in chosen}
    are_several = len(chosen) > 1
    if are_several and len({tuple(map(str.casefold, each.table.headings)) for each in sources.values()}) > 1:
        raise question
    logs = {name: read_sheet(source) for name, source in sources.items()}
    name_dice = all(map(dice_in, chosen)) and not (layout.dice or layout.values or layout.weights)
    for name, log in logs.items():
        if not log.dice and name_dice and (dice := dice_in(name)):
            log.dice = [dice] * len(log.cells)
        if are_several and not log.players:
            log.players = [name] * len(log.cells)
    log, *others = logs.values()
    for other in others:
        has_counts = log.counts or other.counts  # `extend` cannot join those
        is_alike = other.format == log.format and bool(other.dice) == bool(log.dice) and not has_counts
        if not is_alike or Counter(other.cells) == Counter(log.cells):  # a copy would count each roll twice
            raise question
        log.extend(other)
    if others:
        log.compare_dice(zip(log.players, log.cells, strict=True))
    for name in (name for name in notes if name not in chosen):
        log.leave_out(_ON_OTHER_SHEETS, None, name)
    return log


def _has_only_notes(text: str) -> bool:
    return text.count("\n") <= MAX_NOTES and sum(bool(NUMBER.fullmatch(word)) for word in text.split()) <= MAX_FIGURES


def _sheets(data: bytes, label: str) -> Iterator[tuple[str, str]]:
    """The name and the text of each sheet that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook

    size = 0
    try:
        _check_size(zipfile.ZipFile(io.BytesIO(data)), label)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            sheet, text = book.get_sheet_by_name(name, load_merged_cells=False), io.StringIO()
            if not sheet.end:
                continue
            writer = csv.writer(text, delimiter="\t", lineterminator="\n")
            for row in sheet.iter_rows(preserve_errors=True):
                size += writer.writerow(map(_as_text, row))
                if size > MAX_BYTES:
                    raise _too_large(label)
            if text.getvalue().strip('\t\n"'):
                yield name, text.getvalue()
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise RerollError(f"{label} is damaged, or is no workbook. Save it as xlsx, ods or CSV.") from None


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(getattr(cell, "value", cell))  # an error, such as #N/A, has its text there


def _check_size(archive: zipfile.ZipFile, label: str) -> None:
    """Refuse a workbook before it is loaded, if it unpacks to too much or has a stray cell in a far corner."""
    if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED:
        raise _too_large(label)
    if not {"xl/workbook.xml", "content.xml"}.intersection(archive.namelist()):
        raise zipfile.BadZipFile  # the size of any other kind is not known
    for name in archive.namelist():
        xml = archive.read(name)
        if (_cells_of_ods(xml) if name == "content.xml" else _cells_of_xlsx(xml)) > MAX_CELLS:
            raise _too_large(label)


def _cells_of_xlsx(xml: bytes) -> int:
    """The number of cells from A1 to the last row and column of a sheet."""
    if b"sheetData" not in xml:  # it is some other part of the workbook
        return 0
    height, columns = 0, {b"A"}
    for address in _ADDRESS.finditer(xml):
        columns.add(address[1].upper())
        height = max(height, int(address[2]))
    last = max(columns, key=lambda letters: (len(letters), letters))
    width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(last)))  # "AA" is 27
    return height * width


def _cells_of_ods(xml: bytes) -> int:
    """The number of cells of the largest sheet. A tag may stand for many, and empty ones count only before a value."""
    most = width = rows = columns = 0
    for tag in _TAG.finditer(xml):
        repeats = int(number[1]) if (number := _REPEATS.search(tag[0])) else 1
        if tag[1] == b"table":
            width = rows = 0
        elif tag[1] == b"table-row":
            rows, columns = rows + repeats, 0
        else:
            columns += repeats
            if b"value" in tag[0] or b"formula" in tag[0]:
                width = max(width, columns)
                most = max(most, rows * width)
    return most


def _too_large(label: str) -> RerollError:
    limits = f"{MAX_UNPACKED >> 20} MiB unpacked, and {MAX_CELLS:,} cells a sheet, empty ones included"
    return RerollError(f"{label} is past the limits of a workbook: {limits}. Save the rolls as CSV.")
