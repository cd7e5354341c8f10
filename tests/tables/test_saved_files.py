"""Text and tables as people save them. Every command gets the clean file's result, or names the cause."""

# ruff: noqa: RUF001

import random

import pytest
from helpers import answer, run

import reroll
from reroll import RerollError, rolls
from reroll.audit import audit
from reroll.audit.duel import read_games
from reroll.rolls import reader
from reroll.search import search
from reroll.search.storage.hit_lists import read_hits

pytestmark = pytest.mark.quick

DICE = random.Random(3).choices(range(1, 7), k=40)
NAMES = [
    ["épée", "écu", "arc"],
    ["剣", "ひのきのぼう", "盾（鉄）"],
    ["⚀", "×", "→"],
    ["Iron Sword", "Ann’s bow", "x-ray"],
]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"]


def by_crack(path, call="irandom_range(1, 6)", faces=range(1, 7)):
    (read,), _ = rolls.load(reroll.files.read_text(path), path.name, [reroll.engine_class("gm8")], call)
    return [next(face for face in faces if roll.allowed.admits(face)) for roll in read.rolls()]


def by_audit(path):
    return (audit(path, values=range(1, 7), seconds=0).sample.symbols + 1).tolist()


def by_among(path):
    return read_hits(path, "seeds", None, print)


def by_duel(path):
    return [move + 1 for move in read_games([path], 6, print)[0].player]


def rows(template):
    return "".join(template.format(n=n, roll=roll) for n, roll in enumerate(DICE, 1))


TABLES = {
    "plain": rows("{roll}\n"),
    "title and heading": "Friday, 2026-03-01\r\n\r\nSeed\r\n" + rows("{roll}\r\n"),
    "a heading that begins with #": "#,Seed\n" + rows("{n},{roll}\n"),
    "rows numbered with #": "Round;Seed\n" + rows("#{n};{roll}\n"),
    "a title that holds a number": "Level,12,\nRound,Seed,\n" + rows("{n},{roll},\n"),
    "a first row with an empty note": "Round,Seed,Note\n" + rows("{n},{roll},\n"),
    "an empty first column": "\tSeed\n" + rows("\t{roll}\n"),
    "a summary": "sep=;\nRound;Seed\n" + rows('{n};"{roll}"\n') + ";\nTotal;140\n",
    "summaries in another language": "Round,Seed\n" + rows("{n},{roll}\n") + "Yhteensä,140\nKeskiarvo,3.5\n",
    "Markdown": "| Round | Seed |\n| --- | --- |\n" + rows("| {n} | `{roll}` |\n"),
    "comments": "# a d6, on level 2\n" + rows("{roll}\n// again\n"),
    "full-width digits": rows("{roll}\n").translate({ord("0") + n: 0xFF10 + n for n in range(10)}),
}


@pytest.mark.parametrize("read", [by_crack, by_audit, by_among, by_duel])
@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_every_command_reads_a_table_alike(text, read, tmp_path):
    (path := tmp_path / "table.csv").write_bytes(text.encode())
    assert read(path) == DICE


@pytest.mark.parametrize("read", [by_crack, by_audit, by_among])
@pytest.mark.parametrize("first", ["2026-03-10,Ann Lee,", ",Someone New,"])
def test_a_first_row_without_its_result_is_no_title(first, read, tmp_path):
    (path := tmp_path / "table.csv").write_text(f"Date,Player,Seed\n{first}\n" + rows("2026-03-11,Guest {n},{roll}\n"))
    with pytest.raises(RerollError, match=r"line 2: the \w+ is empty"):
        read(path)


@pytest.mark.parametrize("read", [by_crack, by_audit, by_among, by_duel])
@pytest.mark.parametrize(("title", "encoding"), [("Dés à six faces", "cp1252"), ("サイコロの表", "cp932")])
def test_a_legacy_code_page_does_no_harm_in_a_title(title, encoding, read, tmp_path):
    (path := tmp_path / "table.csv").write_bytes((f"{title}\nRound,Seed\n" + rows("{n},{roll}\n")).encode(encoding))
    assert read(path) == DICE


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("names", NAMES, ids=["accents", "Japanese", "symbols", "phrases"])
def test_names_stay_as_they_are(names, encoding, tmp_path):
    drops = [names[roll % 3] for roll in DICE]
    text = "No,Drop\n" + "".join(f"{n},{drop}\n" for n, drop in enumerate(drops))
    (path := tmp_path / "drops.csv").write_bytes(text.encode(encoding))
    call = "choose({})".format(", ".join(f'"{name}"' for name in names))
    assert by_crack(path, call, names) == drops
    sample = audit(path, weights=", ".join(f"{name}=1" for name in names), seconds=0).sample
    assert [sample.faces[symbol] for symbol in sample.symbols] == [drop.lower() for drop in drops]
    path.write_bytes("".join(f'{call} -> "{drop}"\n' for drop in drops).encode(encoding))
    assert by_crack(path, None, names) == drops


@pytest.mark.parametrize(("names", "encoding"), [(NAMES[0], "cp1252"), (NAMES[1], "cp932")], ids=["cp1252", "cp932"])
def test_names_in_a_legacy_code_page_are_not_guessed(names, encoding, tmp_path):
    (path := tmp_path / "drops.csv").write_bytes("".join(f"{names[roll % 3]}\n" for roll in DICE).encode(encoding))
    with pytest.raises(RerollError, match="legacy code page"):
        audit(path, seconds=0)
    with pytest.raises(RerollError, match="legacy code page"):
        by_crack(path, f'choose("{names[0]}", "{names[1]}", "{names[2]}")')


FILTER = """LOOT = ["épée", "arc", "hache"]
def keep(rng, seed):
    rng.seed(seed + sum(map(ord, "épée")))
    return [rng.choose(*LOOT) for _ in range(3)] == ["épée", "épée", "épée"]
"""


@pytest.mark.parametrize(("first", "encoding"), [("", "utf-8"), ("", "utf-8-sig"), ("# coding: cp1252\n", "cp1252")])
def test_python_source_is_read_by_pythons_rule(first, encoding, tmp_path):
    (tmp_path / "f.py").write_bytes((first + FILTER).encode(encoding))
    hits = [25, 30, 54, 60, 89, 95, 118, 124, 153, 159, 183, 189]
    assert search("gm8", tmp_path / "f.py", range(200)).seeds == hits


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_source_that_python_would_refuse(encoding, tmp_path):
    (tmp_path / "f.py").write_bytes(FILTER.encode(encoding))
    with pytest.raises(RerollError, match="Save it as UTF-8"):
        search("gm8", tmp_path / "f.py", range(200))


def test_names_come_out_in_utf8_whatever_the_system_uses(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    (tmp_path / "r.txt").write_bytes('choose("épée", "剣", "axe") -> "épée"\n'.encode() * 6)
    arguments = "crack", tmp_path / "r.txt", "--engine", "gm8", "--seeds", "0..999", "--next", 30
    assert {'"épée"', '"剣"'} <= set(run(*arguments, status=1).stdout.split())


def test_ascii_with_many_unseen_rolls_is_not_utf16():
    arguments = "crack", "-", "--engine", "gm8", "--call", "irandom(5)", "--seeds", "0..999"
    assert answer(*arguments, given="? 1 ? ? ? ? 4 ? 4 ? 1", status=1)["evidence_bits"] == pytest.approx(10.3, abs=0.1)


@pytest.mark.parametrize("read", [by_audit, lambda path: by_crack(path, "random(100)")])
@pytest.mark.parametrize("whole", [lambda n: 0, lambda n: n * 37 % 100])
def test_decimal_commas_are_not_columns(whole, read, tmp_path):
    (path := tmp_path / "reals.csv").write_text("".join(f"{whole(n)},{n * 61 % 90 + 10}\n" for n in range(40)))
    with pytest.raises(RerollError, match="decimal mark"):
        read(path)


@pytest.mark.parametrize("read", [by_crack, by_audit, by_among])
def test_nan_in_the_first_row_is_no_title(read, tmp_path):
    (path := tmp_path / "table.csv").write_text("Seed,Note\nNaN,odd\n" + rows("{roll},note {n}\n"))
    with pytest.raises(RerollError, match=r"line 2|columns"):
        read(path)


@pytest.mark.parametrize("read", [by_audit, lambda path: by_crack(path, "random(100)")])
def test_the_numbers_of_rows_are_no_rolls(read, tmp_path):
    (path := tmp_path / "table.csv").write_text("Turn,Damage\n" + rows("{n},\n"))
    with pytest.raises(RerollError, match="only the numbers of its rows"):
        read(path)


@pytest.mark.parametrize("read", [by_crack, by_audit])
def test_decimal_commas_between_semicolons(read, tmp_path):
    (path := tmp_path / "table.csv").write_text("Wurf;Augen\n" + rows("{n};{roll},00\n") + "Anzahl;40,00\n")
    assert read(path) == DICE


@pytest.mark.parametrize("first", ["irandom5 -> 3", "irandom5) 3", "iranodm (5) 3", "rando 5 = 3", "-> 3", "skp 3"])
def test_a_mistyped_first_call_is_no_title(first):
    text = f"Run 3 (after reset)\n{first}\nirandom(5) -> 2\n"
    with pytest.raises(RerollError, match=r"line 2: .* mistyped roll"):
        reader.read(text, "rolls", {"irandom"}, 10)
    assert len(reader.read(text.replace(first, f"# {first}"), "rolls", {"irandom"}, 10).lines) == 1


@pytest.mark.parametrize("count", [1, 3, 6, 30])
def test_a_table_of_empty_cells_has_no_rolls(count, tmp_path):
    (path := tmp_path / "table.txt").write_text("|\n" * count)
    with pytest.raises(RerollError, match="no rolls"):
        by_audit(path)
