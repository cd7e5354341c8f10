"""An audit judges all of a log, or leaves out what cannot bias it, or says that the verdict is unclear.

Each form is written from known dice: once with fair ones, and once with Bob taking the better of two.
"""

import json
import random
from collections import Counter
from pathlib import Path

import pytest
from helpers import answer, run
from riggings import lines

from reroll import RerollError
from reroll.audit import audit
from reroll.audit.formats import Layout, read_log

CASES = Path(__file__).with_name("cases")
TURNS = 400
SPELL = "Each takes 8d6 fire damage. Range: 30 feet, and 1d6 more for each slot level above 3rd."


def saved(folder, log):
    (folder / "log").write_text(log if isinstance(log, str) else json.dumps(log), "utf-8")
    return folder / "log"


def audited(folder, log, **options):
    return audit(saved(folder, log), seconds=0, **options)


class Table:
    """Ann and Bob roll in turn."""

    def __init__(self, is_rigged=False, seed=1):
        self.source, self.is_rigged, self.faces = random.Random(seed), is_rigged, []

    def die(self, name, sides=20):
        self.faces.append(max(self.source.randint(1, sides) for _ in range(1 + (self.is_rigged and name == "Bob"))))
        return self.faces[-1]

    @property
    def rolled(self):
        return len(self.faces)

    def dice(self, name, number, sides=20):
        return [self.die(name, sides) for _ in range(number)]

    def by_name(self, form, number=TURNS // 2):
        return {name: form(name, self.dice(name, number)) for name in ("Ann", "Bob")}

    def turns(self, form):
        return [form(self, name) for name in ["Ann", "Bob"] * (TURNS // 2)]


def tally(rolls):
    return {str(face): count for face, count in sorted(Counter(rolls).items())}


def with_total(rolls):
    return {"total": tally(rolls), "attack": tally(rolls[::2]), "save": tally(rolls[1::2])}


def columns(table):
    names = ["Ann", "Bob"] * (TURNS // 2)
    return {"time": list(range(TURNS)), "player": names, "roll": [table.die(name) for name in names]}


def term(sides, faces):
    return {"class": "Die", "faces": sides, "results": [{"result": face} for face in faces]}


JSON = {
    "by player": lambda t: t.by_name(lambda _, rolls: rolls),
    "by player, of unequal lengths": lambda t: {"Ann": t.dice("Ann", 300), "Bob": t.dice("Bob", 150)},
    "as strings": lambda t: t.by_name(lambda _, rolls: list(map(str, rolls))),
    "beside other things": lambda t: {
        "meta": {"version": 2, "build": 77},
        "players": ["Ann", "Bob"],
        "data": t.by_name(lambda _, rolls: {"rolls": rolls, "stats": {"mean": 10.5, "count": len(rolls)}}),
    },
    "by session": lambda t: {f"night {n}": t.by_name(lambda _, rolls: rolls, 100) for n in (1, 2)},
    "a list of sessions": lambda t: [t.by_name(lambda _, rolls: rolls, 100) for _ in (1, 2)],
    "by player and die": lambda t: {n: {"d20": t.dice(n, 150), "d6": t.dice(n, 100, 6)} for n in ("Ann", "Bob")},
    "by die and player": lambda t: {f"d{s}": {n: t.dice(n, 150, s) for n in ("Ann", "Bob")} for s in (8, 20)},
    "records of runs": lambda t: list(t.by_name(lambda n, rolls: {"name": n, "total": 9, "rolls": rolls}).values()),
    "runs with their die": lambda t: list(
        t.by_name(lambda n, rolls: {"player": n, "die": "d20", "rolls": rolls}).values()
    ),
    "records by player": lambda t: t.by_name(lambda _, rolls: [{"id": at, "roll": r} for at, r in enumerate(rolls)]),
    "records by id": lambda t: {
        f"k{at}": each for at, each in enumerate(t.turns(lambda t, n: {"user": n, "roll": t.die(n)}))
    },
    "records in pages": lambda t: [
        {"page": at, "items": t.turns(lambda t, n: {"player": n, "result": t.die(n)})} for at in (1, 2)
    ],
    "records beside a list of players": lambda t: {
        "players": [{"id": 1, "name": "Ann"}, {"id": 2, "name": "Bob"}],
        "log": t.turns(lambda t, n: {"player": {"id": 1, "name": n}, "value": t.die(n), "tags": ["a", "b"]}),
    },
    "a roll inside its record": lambda t: t.turns(lambda t, n: {"who": n, "roll": {"die": "d20", "value": t.die(n)}}),
    "faces beside the one that is kept": lambda t: t.turns(
        lambda t, n: {"who": n, "die": "d20", "rolls": (f := t.dice(n, t.source.randint(1, 2))), "result": max(f)}
    ),
    "faces beside their total": lambda t: t.turns(
        lambda t, n: {"player": n, "formula": "2d6+3", "rolls": (f := t.dice(n, 2, 6)), "total": sum(f) + 3}
    ),
    "dice as records": lambda t: t.turns(
        lambda t, n: {"player": n, "total": 7, "dice": [{"sides": s, "value": t.die(n, s)} for s in (20, 4)]}
    ),
    "columns": columns,
    "columns by row number": lambda t: {name: dict(enumerate(cells)) for name, cells in columns(t).items()},
    "tallies": lambda t: t.by_name(lambda _, rolls: tally(rolls)),
    "tallies and their totals": lambda t: {
        "players": ["Ann", "Bob"],
        "rolls": list(t.by_name(lambda n, rolls: {"name": n, "rolls": with_total(rolls)}).values()),
    },
    "tallies by die": lambda t: {n: {f"d{s}": tally(t.dice(n, 200, s)) for s in (6, 20)} for n in ("Ann", "Bob")},
    "lists of counts": lambda t: t.by_name(lambda _, rolls: {"counts": [rolls.count(n) for n in range(1, 21)]}),
    "sorted into hits and misses": lambda t: t.by_name(
        lambda _, rolls: {"hits": [r for r in rolls if r > 8], "misses": [r for r in rolls if r <= 8]}
    ),
    "a key that comes twice": lambda t: (
        "{" + ", ".join(f'"{n}": {t.dice(n, 150)}' for n in ("Bob", "Ann", "Bob")) + "}"
    ),
    "messages by player": lambda t: t.by_name(lambda _, rolls: [f"1d20 ({r}) + 2 = {r + 2}" for r in rolls]),
    "a player and a computer": lambda t: {"player": t.dice("Ann", 200), "#Bob": t.dice("Bob", 200)},
    "a list and a text": lambda t: {"Ann": t.dice("Ann", 200), "Bob": listed(t.dice("Bob", 200))},
    "counts that add up": lambda t: t.by_name(
        lambda _, rolls: {"total_rolls": 200, "rolls": [rolls.count(n) for n in range(1, 21)]}
    ),
    "beside a summary": lambda t: t.by_name(lambda _, rolls: rolls) | {"summary": {"total": 400, "mean": 10.5}},
    "beside a game's result": lambda t: list(t.by_name(lambda n, r: {"name": n, "result": "won", "rolls": r}).values()),
    "tallies of reals and texts": lambda t: t.by_name(
        lambda n, rolls: {face: (float if n == "Ann" else str)(count) for face, count in tally(rolls).items()}
    ),
    "a name that ends in id": lambda t: {"David": t.dice("Ann", 200), "Bob": t.dice("Bob", 200), "userIds": [71, 72]},
    "two chats": lambda t: t.by_name(
        lambda n, rolls: [{"speaker": {"alias": n}, "rolls": [{"terms": [term(20, [r])]}]} for r in rolls]
    ),
    "two channels": lambda t: t.by_name(
        lambda n, rolls: {"messages": [{"author": {"username": n}, "content": f"1d20 ({r})"} for r in rolls]}
    ),
}


def listed(faces, form=str):
    return ", ".join(map(form, faces))


def exploding(table, name, number, sides=6):
    faces = table.dice(name, number, sides)
    for face in faces:
        if face == sides:
            faces.append(table.die(name, sides))
    return faces


def rerolled(table, name):
    return listed(table.dice(name, 2, 6), lambda face: f"~~1~~, {table.die(name, 6)}" if face == 1 else str(face))


def lowest_rerolled(table, name):
    faces = table.dice(name, 3, 6)
    faces.insert(faces.index(min(faces)) + 1, table.die(name, 6))
    return listed(faces)


def each_die(table, name, kept, dropped, plain):
    if table.source.random() < 0.6:
        return plain.format(name, table.die(name))
    low, high = sorted(table.dice(name, 2))
    return f"{kept.format(name, high)}\n{dropped.format(name, low)}"


CHATS = {
    "a least face": lambda t, n: f"{n}: 2d6mi2 ({listed(t.dice(n, 2, 6), lambda f: '1 -> 2' if f == 1 else str(f))})",
    "a greatest face": lambda t, n: f"{n}: 1d20ma15 ({f'{f} -> 15' if (f := t.die(n)) > 15 else f}) + 1 = 9",
    "the die of tens": lambda t, n: f"{n}: 1d% ({10 * t.die(n, 10) - 10})",
    "a percentile die": lambda t, n: f"{n}: 1d% ({t.die(n, 100)})",
    "an exploding die": lambda t, n: f"{n}: 1d6e6 ({listed(exploding(t, n, 1), lambda f: str(f) + '!' * (f == 6))})",
    "sorted explosions": lambda t, n: f"{n}: `9` \u27f5 [{listed(sorted(exploding(t, n, 2))[::-1])}] 2d6!",
    "rerolls": lambda t, n: f"{n}: 2d6ro1 ({rerolled(t, n)}) + 2 = `7`",
    "the lowest rerolled": lambda t, n: f"{n}: 3d6rol1 ({lowest_rerolled(t, n)})",
    "signs on faces": lambda t, n: (
        f"{n}: 3d6: [{listed(t.dice(n, 3, 6), lambda f: {1: '1_', 6: '6*'}.get(f, str(f)))}] = 9"
    ),
    "pictures on faces": lambda t, n: (
        f"{n}: 2d6 ({listed(t.dice(n, 2, 6), lambda f: str(f) + chr(0x1F4A5) * (f == 6))})"
    ),
    "a dropped face": lambda t, n: f"{n}: 2d20kh1: [{(f := sorted(t.dice(n, 2)))[0]}d, {f[1]}] = {f[1]}",
    "faces after an equals sign": lambda t, n: f"{n}: 2d6 = {listed(sorted(t.dice(n, 2, 6)))}",
    "two totals": lambda t, n: f"{n}: 1d20+5 = {t.die(n) + 5}, damage 1d8+1 = {t.die(n, 8) + 1}",
    "a target": lambda t, n: f"{n}: 1d20+5 = {t.die(n) + 5} vs DC = 15",
    "a target first": lambda t, n: f"{n}: 1d20+5 (DC: 15) = {t.die(n) + 5}",
    "the working": lambda t, n: f"{n}: 1d20+5 Result: {(f := t.die(n))} + 5 = {f + 5}",
    "a cheer": lambda t, n: f"{n} rolls 1d20: {(f := t.die(n))}{' CRIT! Roll 2d8' * (f == 20)}",
    "an announcement": lambda t, n: f"{n} rolls the dice\n{n} rolled {t.die(n)}\n{n} moves to 12",
    "a spell's text": lambda t, n: f"{n} casts a spell!\nDC: 15\n1d20 ({t.die(n)})\n" + SPELL * (t.rolled % 9 == 0),
    "sorted dice with dashes": lambda t, n: f"{n} rolled {'-'.join(map(str, sorted(t.dice(n, 2, 6))))}",
    "sorted dice and their sum": lambda t, n: (
        f"{n} rolled {'+'.join(map(str, f := sorted(t.dice(n, 3, 8))))} = {sum(f)}"
    ),
    "a total before its parts": lambda t, n: f"{n} rolled {(f := t.die(n)) + (m := t.rolled % 7)} ({f} + {m})",
    "faces in boxes": lambda t, n: f"{n} rolled 2d6: [{t.die(n, 6)}][{t.die(n, 6)}]",
    "faces before their dice": lambda t, n: f"@{n}, `9` \u27f5 [{t.die(n)}] 1d20 + [{t.die(n, 4)}] 1d4",
    "a die that is struck out": lambda t, n: each_die(t, n, "{}: d20 adv: {}", "{}: d20 adv: ~~{}~~", "{}: d20: {}"),
    "moves after some throws": lambda t, n: f"{n}: {(a := t.die(n, 6))}-{(b := t.die(n, 6))}" + " 13/7" * (a != b),
    "a date after the roll": lambda t, n: f"{n} rolled {t.die(n)} 2024-01-05",
    "many modifiers": lambda t, n: f"{n} rolled {(f := t.die(n))} + {(m := 1 + t.rolled % 12)} = {f + m}",
    "a natural": lambda t, n: f"{n} rolled a {'natural ' * ((f := t.die(n)) in (1, 20))}{f}",
    "an ornament": lambda t, n: f"{chr(0x1F4A5) * ((f := t.die(n)) > 17)} {n} rolled {f}",
    "a natural with notation": lambda t, n: f"{n} rolls 1d20 and gets a {'nat ' * ((f := t.die(n)) == 20)}{f}!",
    "both dice of advantage": lambda t, n: f"{n}: 1d20 ({listed(sorted(t.dice(n, 2)))}) with advantage",
    "a line for each die": lambda t, n: each_die(t, n, "{}: d20 adv = {}", "{}: d20 = {} (dropped)", "{}: d20 = {}"),
}


def row_with_other(table, name):
    faces = sorted(table.dice(name, table.source.randint(1, 2)))
    return f"{name},{faces.pop()},{listed(faces)}"


def confirmed(table, name):
    return f"{name},{(face := table.die(name))},{table.die(name) if face > 17 else ''}"


def sheet(heading, *forms):
    return lambda t: lines([heading, *t.turns(lambda t, n: each_die(t, n, *forms))])


SHEETS = {
    "notes": sheet("Character,Natural,Notes", "{},{},With advantage", "{},{},Dropped because of advantage", "{},{},"),
    "notes beside a roll": sheet("Player,Roll,Notes", "{},{},adv", "{},{},discarded", "{},{},"),
    "only the dropped die has a note": sheet("Player,Natural,Notes", "{},{},", "{},{},not used", "{},{},"),
    "a column that says kept": sheet("Who,Die,Roll,Adv,Kept", "{},d20,{},y,y", "{},d20,{},y,n", "{},d20,{},n,y"),
    "a tick for dropped": sheet("Who,Die,Roll,Dropped", "{},2d20kh1,{},", "{},2d20kh1,{},x", "{},d20,{},"),
    "a column for the dropped die": lambda t: lines(["Player,Roll,Dropped", *t.turns(row_with_other)]),
    "a second die now and then": lambda t: lines(["Player,Roll 1,Roll 2", *t.turns(confirmed)]),
    "both dice beside the result": lambda t: lines(
        ["Player,Die,Roll 1,Roll 2,Result", *t.turns(lambda t, n: f"{n},d20,{listed(f := t.dice(n, 2))},{max(f)}")]
    ),
    "a column for each die": sheet("Player,d20,d6,Notes", "{},{},,adv", "{},{},,dropped", "{},{},,"),
    "loot that was dropped": lambda t: lines(
        ["Player,Roll,Dropped,Event", *t.turns(lambda t, n: f"{n},{t.die(n)},{1 + t.rolled % 4},sword dropped")]
    ),
    "a tally of players": lambda t: lines(
        ["Player,Face,Count"]
        + [
            f"{n},{face},{count}"
            for n, each in t.by_name(lambda _, r: tally(r)).items()
            for face, count in each.items()
        ]
    ),
    "runs of dice": lambda t: lines(f"{n} d{s}: {listed(t.dice(n, 150, s))}" for n in ("Ann", "Bob") for s in (6, 20)),
}
FORMS = JSON | SHEETS | {name: lambda t, form=form: lines(t.turns(form)) for name, form in CHATS.items()}


@pytest.mark.parametrize("form", FORMS)
def test_every_die_is_read(form, tmp_path):
    table = Table()
    log = read_log(saved(tmp_path, FORMS[form](table)), Layout(), print)
    modifiers = [dice.modifier for dice in log.dice] or [0] * len(log.cells)
    faces = [int(cell) - modifier for cell, modifier in zip(log.cells, modifiers, strict=True)]
    if form == "the die of tens":
        faces = [face // 10 + 1 for face in faces]
    assert Counter(faces) == Counter(table.faces)


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_every_die_is_judged(form, tmp_path):
    fair = Table()
    report = audited(tmp_path, FORMS[form](fair))
    assert (report.verdict, report.rolls) == ("pass", fair.rolled)
    rigged = audited(tmp_path, FORMS[form](Table(is_rigged=True)))
    assert rigged.verdict == "fail"
    assert any("Bob" in name and group.verdict == "fail" for name, group in rigged.groups.items())


@pytest.mark.parametrize(
    ("name", "verdict", "rolls"),
    [
        ("json_by_player.json", "fail", 300),
        ("json_nested_tally.json", "pass", 800),
        ("advantage_both_dice.csv", "pass", 515),
        ("avrae_minimum.json", "pass", 600),
    ],
)
def test_the_stored_cases(name, verdict, rolls):
    report = audit(CASES / name, seconds=0)
    assert (report.verdict, report.rolls, report.left_out) == (verdict, rolls, [])


@pytest.mark.parametrize(
    "form",
    [
        lambda t, n: f"(1d8 + 3) * 2 = ({(f := t.die(n, 8))} + 3) * 2 = {2 * f + 6}",
        lambda t, n: f"2 * (1d8 + 3) = {2 * t.die(n, 8) + 6}",
        lambda t, n: f"floor(1d8 / 2) = {t.die(n, 8) // 2}",
        lambda t, n: f"max(1d20, 1d20) = {max(t.dice(n, 2))}",
        lambda t, n: f"{{1d20, 1d20}}kh = {max(t.dice(n, 2))}",
        lambda t, n: f"1d20 + @prof = {t.die(n) + 3}",
        lambda t, n: f"6d6cs>4 = {(hits := sum(f > 4 for f in t.dice(n, 6, 6)))} = {hits}",
        lambda t, n: f"2d6min2: [{listed(t.dice(n, 2, 6), lambda f: '2^' if f == 1 else str(f))}] = 7",
        lambda t, n: f"2d6r<3 ({t.source.randint(3, 6)}, {t.source.randint(3, 6)}) = 9",
        lambda t, n: f"2d6!p ({listed(exploding(t, n, 2), lambda f: str(f - 1))}) = 9",
    ],
)
def test_a_formula_with_unknown_rules_is_left_out_whole(form, tmp_path):
    log = lines(Table().turns(lambda t, n: f"{n}: 1d12 + 1 = {t.die(n, 12) + 1}\n{n}: {form(t, n)}"))
    report = audited(tmp_path, log)
    assert (report.verdict, report.rolls) == ("pass", TURNS)
    assert [note.partition(".")[0] for note in report.left_out] == [
        f"Left out {TURNS} rolls of formulas whose rules Reroll does not know"
    ]
    with pytest.raises(RerollError, match="formulas whose rules Reroll does not know"):
        audited(tmp_path, lines(Table().turns(form)))


@pytest.mark.parametrize(
    ("form", "kinds"),
    [
        (lambda t, n: f"{n}: 1d20 + 1d4: {t.die(n) + t.die(n, 4)}", "1d20+1d4"),
        (lambda t, n: f"{n}: 1d20+1d4 ({t.die(n) + t.die(n, 4)})", "1d20+1d4"),
        (lambda t, n: f"{n}: 1d6!: {sum(exploding(t, n, 1))}", "1d6!"),
        (
            lambda t, n: f"{n}: 2d6rr1 ({(a := t.die(n, 5) + 1)}, {(b := t.die(n, 5) + 1)}) + 1 = {a + b + 1}",
            "2d6rr1+1",
        ),
        (lambda t, n: f"{n}: 1d20+2 with advantage: {max(t.dice(n, 2)) + 2}", "2d20kh1+2"),
        (lambda t, n: f"{n}: 2d20 dis = {min(t.dice(n, 2))}", "2d20kl1"),
        (lambda t, n: f"{n}: 1d20 (no advantage) = {t.die(n)}", "1d20"),
    ],
)
def test_a_total_is_not_taken_for_a_face(form, kinds, tmp_path):
    report = audited(tmp_path, lines(Table().turns(form)))
    assert (report.verdict, report.rolls, report.assumed) == ("pass", TURNS, kinds)


def doubles_in_words(table, name):
    a, b = table.dice(name, 2, 6)
    return f"{name} rolled doubles!" if a == b else f"{name} rolled {a} and {b}"


@pytest.mark.parametrize(
    ("heading", "form"),
    [
        ("", lambda t, n: f"{n} rolls 1d20: {f if (f := t.die(n)) > 2 else 'FUMBLE'}"),
        ("", lambda t, n: f"{n} rolled {f}" if (f := t.die(n)) < 18 else f"{n} lands a critical hit"),
        ("", lambda t, n: f"{n} rolled {f}" if (f := t.die(n)) < 18 else f"{n} rolled an amazing {f}"),
        ("", lambda t, n: f"{n}: 1d20 = {f}" if (f := t.die(n)) > 3 else f"{n} rolled a {f}, ouch"),
        (
            "",
            lambda t, n: f"{n}: 2d6 ({listed(f := t.dice(n, 2, 6), lambda f: 'six' if f == 6 else str(f))}) = {sum(f)}",
        ),
        ("", doubles_in_words),
        ("Player,Die,Roll", lambda t, n: f"{n},d20,{f if (f := t.die(n)) > 4 else 'unknown'}"),
    ],
)
def test_fair_dice_do_not_fail_because_some_results_are_unread(heading, form, tmp_path):
    report = audited(tmp_path, lines([heading, *Table().turns(form), *Table(seed=2).turns(form)]))
    assert report.verdict == "unclear" and "The first is at line" in report.left_out[0]


@pytest.mark.parametrize(
    "bobs", ["Bob rolled a {}", "Bob got {}", "Bob: 1d20 => [[{}]] or 3", "Bob rolls for it, {}", "Bob: {}"]
)
def test_a_log_does_not_pass_on_half_of_its_rolls(bobs, tmp_path):
    log = lines(Table(True).turns(lambda t, n: (bobs if n == "Bob" else "Ann: 1d20 ({})").format(t.die(n))))
    assert audited(tmp_path, log).verdict == "unclear"


@pytest.mark.parametrize(("is_rigged", "verdict"), [(False, "pass"), (True, "fail")])
def test_talk_and_a_few_unknown_rolls_leave_a_clear_verdict(is_rigged, verdict, tmp_path):
    talk = [
        "Ann: !r 1d20 dc 15",
        "Bob: my 1d8 is cursed",
        "Bob: I rolled so badly 2 weeks ago",
        "Ann: what a crit",
        "HP: 9",
        "Deals 1d8 slashing",
    ]
    chat = Table(is_rigged).turns(lambda t, n: f"{n}: !r 1d20+2\n{n}: 1d20 ({t.die(n)}) + 2")
    assert audited(tmp_path, lines(chat + talk * 60)).verdict == verdict
    rows = Table(is_rigged).turns(lambda t, n: f"{n},d20,{t.die(n) if t.source.random() < 0.95 else '?'}")
    assert audited(tmp_path, lines(["Player,Die,Roll", *rows])).verdict == verdict


@pytest.mark.parametrize(
    ("heading", "marked", "copies", "judged"),
    [
        ("Player,Natural,Notes", "{},{},with advantage", 1, "all"),
        ("Player,Roll,Notes", "{},{},with advantage", 1, "the others"),
        ("Player,Natural,Notes", "{},{},with advantage", 2, "the others"),
        ("Player,Natural,Adv/Dis", "{},{},A", 1, "the others"),
        ("", "{} rolled {} with advantage", 1, "the others"),
        ("", "{} rolled {} (dropped 1)", 1, "the others"),
    ],
)
def test_a_kept_die_alone_is_no_plain_roll(heading, marked, copies, judged, tmp_path):
    table, plain = Table(), "{},{}," if heading else "{} rolled {}"
    rows = [plain.format(name, table.die(name)) for name in ["Ann", "Bob"] * 600]
    for at in range(1200, 1000, -1):  # past the rows from which the columns are recognised
        rows[at:at] = [marked.format("Ann", max(table.dice("Ann", 2))) for _ in range(copies * (at % 2))]
    report = audited(tmp_path, lines([heading, *rows]))
    assert (report.verdict, report.rolls) == ("pass", len(rows) if judged == "all" else 1200)
    assert bool(report.left_out) == (judged != "all")


def test_names_that_tell_the_result_are_not_accused(tmp_path):
    log = lines(Table().turns(lambda t, n: f"{n} {'climbs' if (f := t.die(n)) > 10 else 'falls'}: 1d20 = {f}"))
    assert "may only tell what was rolled" in audited(tmp_path, log).summary


def test_too_many_doubles_fail_although_each_has_a_remark(tmp_path):
    def turn(table, name):
        a, b = table.dice(name, 2, 6)
        b = a if table.source.random() < 0.3 else b
        return f"{name} rolls {a} and {b}" + "\nDoubles! Go again" * (a == b)

    assert "too many doubles" in audited(tmp_path, lines(Table().turns(turn))).summary


@pytest.mark.parametrize(
    ("bobs", "verdict"),
    [
        ({"rolls": [json.dumps({"terms": [{"class": "NumericTerm", "number": 5}]})], "content": "5"}, "pass"),
        ({"sides": 20, "result": 17}, "unclear"),
        ({"content": "1d20 (17)"}, "unclear"),
    ],
)
def test_an_exports_messages_without_dice(bobs, verdict, tmp_path):
    messages = Table().turns(lambda t, n: {"who": n} | (bobs if n == "Bob" else {"rolls": [term(20, [t.die(n)])]}))
    assert audited(tmp_path, messages).verdict == verdict


def test_a_records_own_roll_goes_before_those_inside_it(tmp_path):
    records = Table().turns(lambda t, n: {"roll": (f := t.die(n))} | ({"damage": {"roll": 3}} if f > 10 else {}))
    for log in (records, {f"k{at}": each for at, each in enumerate(records)}):
        assert audited(tmp_path, log).verdict == "unclear"
        report = audited(tmp_path, log, column="roll")
        assert (report.verdict, report.rolls, len(report.left_out)) == ("pass", TURNS, 1)


def test_tens_and_units_beside_their_total(tmp_path):
    rows = Table().turns(lambda t, n: f"{n},d100,{(f := t.die(n, 100)) % 100 // 10 * 10},{f % 10},{f}")
    report = audited(tmp_path, lines(["Player,Dice,Die 1,Die 2,Total", *rows]))
    assert (report.verdict, report.rolls) == ("pass", TURNS)


def test_tallies_of_one_die_are_added(tmp_path):
    table = Table()
    tallies = [tally(table.dice("Ann", 200)) for _ in range(2)]
    rows = [f"night {at},{face},{count}" for at, each in enumerate(tallies) for face, count in each.items()]
    for log in (tallies, lines(["Session,Roll,Count", *rows])):
        assert audited(tmp_path, log).sample.counts.tolist() == [table.faces.count(face) for face in range(1, 21)]


def test_groups_that_may_have_rolled_different_dice(tmp_path):
    table = Table()
    log = {"attack": table.dice("Ann", 200), "damage": table.dice("Ann", 200, 8)}
    assert audited(tmp_path, log).verdict == "unclear"
    assert audited(tmp_path, log, values=range(1, 21)).verdict == "fail"
    rows = [
        f"Ann,{kind},{roll}" for pair in zip(*log.values(), strict=True) for kind, roll in zip(log, pair, strict=True)
    ]
    assert "smaller die" in audited(tmp_path, lines(["Player,Kind,Roll", *rows])).summary
    assert audited(tmp_path, log, column="damage").assumed.startswith("values from 1 to 8")


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ({"rolls": [1, 2, 3, 4], "histogram": {"1": 1, "2": 3}}, 'different forms, under "histogram" and "rolls"'),
        ({str(at): 1 + at % 6 for at in range(50)}, "may number the rolls"),
        ({"data": [[at, 1 + at % 6] for at in range(50)]}, "do not say what each place"),
        ({"rolls": Table().dice("Ann", 99), "gm": Table(seed=2).dice("Bob", 99)}, 'columns 1 "rolls", 2 "gm"'),
        ({"rolls": [1, 2, 3, 4] * 9, "best": [4, 4]}, 'under both "rolls" and "best"'),
        ([{"rolls": {"Ann": 3, "Bob": at}} for at in range(6)], "may be rolls or counts"),
        ({"total": {"6": 1, "7": 2}, "natural": {"1": 1, "2": 2}}, "not the sum of the tallies"),
        ({"Ann": {"1": 5, "2": 6}, "Bob": {"1": 5, "2": None}}, "is not a count"),
        ({"title": "Friday", "players": ["Ann"]}, "no rolls"),
    ],
)
def test_json_that_could_mean_several_things_is_refused(log, message, tmp_path):
    with pytest.raises(RerollError, match=message):
        audited(tmp_path, log)


@pytest.mark.slow
def test_the_command_says_what_it_left_out(tmp_path):
    (path := tmp_path / "chat.txt").write_text(
        lines(Table().turns(lambda t, n: f"{n} rolls 1d6: {f if (f := t.die(n, 6)) > 1 else 'oops'}"))
    )
    assert "mentions of dice or rolls that have no result" in run("audit", path, "--seconds", 0, status=1).stdout
    found = answer("audit", path, "--seconds", 0, status=1)
    assert (found["verdict"], found["readings"][0]["verdict"], len(found["left_out"])) == ("unclear", "fail", 1)


def tens_and_units(table, name, form):
    roll = table.die(name, 100)
    return form.format(name=name, tens=roll % 100 // 10 * 10, units=roll % 10, roll=roll)


@pytest.mark.parametrize(
    ("heading", "form"),
    [
        ("", "{name} rolls d100: [{tens:02}, {units}] = {roll} vs 55"),
        ("", "{name}: 1d%: {units}, {tens:02}"),
        ("", "{name} rolled {tens} and {units}"),
        ("Player,Dice,Roll\n", '{name},d100,"{tens:02}, {units}"'),
        ("Player,Die 1,Die 2\n", "{name},{tens:02},{units}"),
        ("", '{{"player": "{name}", "formula": "d100", "dice": [{tens}, {units}], "total": {roll}}}'),
    ],
)
def test_tens_and_units_are_one_roll_in_any_form(tmp_path, heading, form):
    table = Table()
    log = heading + "\n".join(table.turns(lambda t, n: tens_and_units(t, n, form)))
    found = read_log(saved(tmp_path, log), Layout(), print)
    assert (found.cells, found.players) == (list(map(str, table.faces)), ["Ann", "Bob"] * (TURNS // 2))


def test_two_percentile_rolls_on_a_line_stay_two(tmp_path):
    table = Table()
    log = "\n".join(table.turns(lambda t, n: f"{n}: 2d100 ({t.die(n, 100)}, {t.die(n, 100)})"))
    assert read_log(saved(tmp_path, log), Layout(), print).cells == list(map(str, table.faces))


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        (lambda t, n: f"{n}: d100: [{t.die(n, 10)}, {t.die(n, 10)}]", "one number"),
        (lambda t, n: f"{n}: d20: [{(face := t.die(n))}, 5] = {face + 5}", "outside"),
    ],
)
def test_the_parts_of_one_roll_are_not_judged_as_several(tmp_path, form, cause):
    with pytest.raises(RerollError, match=cause):
        audited(tmp_path, "\n".join(Table().turns(form)))


@pytest.mark.parametrize("cell", ["", "same"])
def test_rows_that_name_no_dice_may_hide_a_fault(tmp_path, cell):
    table = Table()
    rows = [f"Ann,d20,{table.die('Ann')}" for _ in range(300)] + [f"Ann,{cell},20"] * 40
    assert audited(tmp_path, "\n".join(["Player,Die,Roll", *rows])).verdict == "unclear"


@pytest.mark.parametrize("heading", ["Player,D1,D2,D3,D4,Dropped", "Player,Die 1,Die 2,Die 3,Die 4,Dropped"])
def test_numbered_dice_beside_a_copy_of_the_dropped_one(tmp_path, heading):
    table = Table()
    rows = table.turns(lambda t, n: ",".join(map(str, [n, *(dice := t.dice(n, 4, 6)), min(dice)])))
    log = "\n".join([heading, *rows])
    assert read_log(saved(tmp_path, log), Layout(), print).cells == list(map(str, table.faces))
    assert audited(tmp_path, log).verdict == "pass"


@pytest.mark.parametrize("has_dice", [False, True])
@pytest.mark.parametrize("player", ["Player", "Place"])
def test_a_column_of_what_was_kept_is_not_taken_for_a_die(tmp_path, player, has_dice):
    table, dice = Table(), ("Dice,", "d20,") if has_dice else ("", "")
    pairs = [table.dice("Ann", 2) for _ in range(TURNS)]
    log = f"{player},{dice[0]}Try,Again,Final\n" + "".join(f"Ann,{dice[1]}{a},{b},{max(a, b)}\n" for a, b in pairs)
    both = "3,4" if has_dice else "2,3"
    with pytest.raises(RerollError, match=f"the die that was kept.* {both},"):
        audited(tmp_path, log, column="Final")
    result = audited(tmp_path, log, column=both)
    assert (result.verdict, result.rolls) == ("pass", 2 * TURNS)
    if not has_dice:
        assert audited(tmp_path, log, column="Final", dice="2d20kh1").verdict == "pass"


@pytest.mark.parametrize("form", ["[12:{minute:02}:05] You received: {item}", "Day {day} {item}"])
def test_a_counter_in_the_names_is_not_taken_for_changing_odds(tmp_path, form):
    items = random.Random(1).choices(["Common", "Rare", "Epic"], [6, 3, 1], k=TURNS)
    log = "".join(form.format(minute=at % 40, day=at // 50, item=item) + "\n" for at, item in enumerate(items))
    with pytest.raises(RerollError, match="count up"):
        audited(tmp_path, "Drop\n" + log.replace(" ", "_"))


def test_names_may_have_numbers_that_were_rolled(tmp_path):
    items = random.Random(1).choices(["3-star", "4-star", "5-star", "2-gems"], k=TURNS)
    assert audited(tmp_path, "\n".join(items)).verdict == "pass"


def test_an_unusual_sum_is_not_blamed_for_having_the_same_range(tmp_path):
    """A d10 + 2 with advantage gives 3 to 12, as 3d4 does."""
    rolls = [max(a, b) + 2 for a in range(1, 11) for b in range(1, 11)] * 4
    random.Random(1).shuffle(rolls)
    assert audited(tmp_path, rolls).verdict == "unclear"
    assert audited(tmp_path, rolls, dice="3d4").verdict == "fail"


def test_json_has_no_titles_and_ids_are_no_rolls(tmp_path):
    rolls, notes = Table().dice("Ann", TURNS), []
    log = read_log(saved(tmp_path, rolls), Layout(), notes.append)
    assert (log.cells, notes) == (list(map(str, rolls)), [])
    assert audited(tmp_path, {"info": {"uid": "8001"}, "list": [{"roll": roll} for roll in rolls]}).left_out == []


def test_a_fault_of_mixed_dice_names_its_percentiles(tmp_path):
    table = Table()
    rows = [f"d{sides},{sides if at % 9 == 0 else table.die('Ann', sides)}" for at, sides in enumerate([20, 100] * 400)]
    assert "a score of 10" in audited(tmp_path, "\n".join(["dice,roll", *rows])).tests[0].text


def test_a_high_d20_that_never_shows_1_is_not_taken_for_2d10(tmp_path):
    rolls = [max(a, b) for a in range(1, 21) for b in range(2, 21)]
    random.Random(1).shuffle(rolls)
    result = audited(tmp_path, rolls)
    assert (result.verdict, result.assumed) == ("fail", "values from 1 to 20, all equally likely")


@pytest.mark.parametrize("is_rigged", [False, True])
def test_the_words_of_sentences_are_not_taken_for_rolls(tmp_path, is_rigged):
    def attack(table, name):
        roll, attacker = table.die(name), {"Ann": "Old Ann", "Bob": "Bob"}[name]
        return f"{attacker} attacks Goblin 3 : *{'hit' if roll > 9 else 'miss'}* : ({roll} + 4 = {roll + 4})"

    with pytest.raises(RerollError, match="line 1: it is not clear what the roll is"):
        audited(tmp_path, "\n".join(Table(is_rigged).turns(attack)))


def test_names_in_lines_of_any_length_are_rolls(tmp_path):
    source = random.Random(1)
    spins = [source.choices(["cherry", "bar", "7", "bell"], k=3 + at % 4) for at in range(100)]
    result = audited(tmp_path, "\n".join(map(" ".join, spins)))
    assert (result.verdict, result.rolls) == ("pass", 450)


@pytest.mark.parametrize(("heading", "width"), [("Die", 10), ("Roll #", 12), ("Roll ", 20), ("Roll ", 120)])
def test_every_numbered_column_is_judged(tmp_path, heading, width):
    table = Table()
    rows = [["Player", *(f"{heading}{at + 1}" for at in range(width))]]
    rows += [[name, *map(str, table.dice(name, width))] for name in ["Ann", "Bob"] * 15]
    result = audited(tmp_path, "\n".join(map(",".join, rows)))
    assert (result.verdict, result.rolls) == ("pass", table.rolled)


def test_a_path_that_a_refusal_shows_names_the_rolls(tmp_path):
    def entry(table, name):
        roll = table.die(name)
        return {"data": {"result": {"values": [roll]}, "set": [{"dieType": "d20", "dieValue": roll}]}}

    log = Table().turns(entry)
    with pytest.raises(RerollError, match=r'"data\.result\.values"'):
        audited(tmp_path, log)
    result = audited(tmp_path, log, column="data.result.values")
    assert (result.verdict, result.rolls) == ("pass", TURNS)


def test_a_pass_does_not_cover_other_dice_inside_the_records(tmp_path):
    def attack(table, name):
        return {"player": name, "roll": table.die("Ann"), "damage": {"dice": "1d8", "roll": table.die(name, 8)}}

    log = Table(is_rigged=True).turns(attack)
    assert audited(tmp_path, log).verdict == "unclear"
    assert audited(tmp_path, log, column="roll").verdict == "pass"
    assert audited(tmp_path, log, column="damage").verdict == "fail"


@pytest.mark.parametrize("is_rigged", [False, True])
@pytest.mark.parametrize(("formula", "number", "sides"), [("2d6", 2, 6), ("2d20kh1", 2, 20), ("1d20+5", 1, 20)])
def test_dice_that_name_their_kind_are_not_taken_for_the_formula(tmp_path, is_rigged, formula, number, sides):
    def throw(table, name):
        dice = [{"type": f"d{sides}", "value": face} for face in table.dice(name, number, sides)]
        return {"user": {"username": name}, "equation": formula, "values": dice}

    table = Table(is_rigged)
    result = audited(tmp_path, table.turns(throw))
    assert (result.verdict, result.rolls) == ("fail" if is_rigged else "pass", table.rolled)


def test_a_further_die_in_a_table_is_not_passed_over(tmp_path):
    def turn(table, name):
        return f"{name},{['ship', 'blue', 'gold'][table.die(name, 3) - 1]},{sum(table.dice(name, 2, 6))}"

    log = "\n".join(["Player,Event die,Sum", *Table().turns(turn)])
    with pytest.raises(RerollError, match="Event die"):
        audited(tmp_path, log)
    assert audited(tmp_path, log, column="Sum", dice="2d6").verdict == "pass"


@pytest.mark.parametrize("seed", range(4))
def test_rigged_2d6_are_not_taken_for_a_sum_that_happens_to_fit(tmp_path, seed):
    def turn(table, name):
        return f"{name},{sum(table.dice(name, 2, 6))}"

    result = audited(tmp_path, "\n".join(["Player,Sum", *Table(True, seed).turns(turn)]))
    assert result.readings[0]["assumed"] == "2d6"


@pytest.mark.parametrize("bonus", [3, 6, 9])
def test_totals_with_each_players_own_bonus_do_not_fail(tmp_path, bonus):
    def turn(table, name):
        return f"{name},{table.die(name) + (bonus if name == 'Bob' else 1)}"

    result = audited(tmp_path, "\n".join(["Player,Total", *Table().turns(turn)]))
    assert result.verdict == "unclear"


def hit_and_damage(table, name):
    return f"{name},{table.die(name)},{table.die(name, 8)}"


@pytest.mark.parametrize("is_rigged", [False, True])
def test_each_chosen_column_is_judged_by_the_dice_in_its_heading(tmp_path, is_rigged):
    table = Table(is_rigged)
    log = "\n".join(["Player,To hit (d20),Damage (d8)", *table.turns(hit_and_damage)])
    result = audited(tmp_path, log, column="2,3")
    assert (result.verdict, result.rolls) == ("fail" if is_rigged else "pass", table.rolled)


@pytest.mark.parametrize("first", ["Player", "Note"])
def test_chosen_columns_need_not_be_of_one_die(tmp_path, first):
    rows = Table().turns(hit_and_damage)
    assert audited(tmp_path, "\n".join([f"{first},To hit,Damage", *rows]), column="2,3").verdict == "unclear"
    with pytest.raises(RerollError, match="column 3 does not"):
        audited(tmp_path, "\n".join([f"{first},To hit (d20),Damage", *rows]), column="2,3")


@pytest.mark.parametrize(("one", "two"), [("actionDie", "challengeDice"), ("action", "challenge"), ("hit_roll", "dmg")])
def test_a_number_beside_a_records_list_of_dice_is_not_passed_over(tmp_path, one, two):
    table = Table(is_rigged=True)
    log = [{"turn": turn, one: table.die("Bob", 6), two: table.dice("Ann", 2, 10)} for turn in range(TURNS)]
    result = audited(tmp_path, log)
    assert result.verdict == "unclear"
    assert f"Left out {TURNS} numbers" in result.left_out[0]
    assert audited(tmp_path, log, column=one).verdict == "fail"
    assert audited(tmp_path, log, column=two).verdict == "pass"


@pytest.mark.parametrize("further", ["Wild die", "wildDie", "Damage (d8)"])
@pytest.mark.parametrize(
    ("headings", "cells"),
    [("Roll", "{}"), ("Die 1,Die 2", "{},{}"), ("Dice", "{} {}"), ("Dice,Die 1,Die 2", "2d6,{},{}")],
)
def test_a_further_die_is_refused_beside_rolls_of_any_form(tmp_path, further, headings, cells):
    rows = Table().turns(lambda table, name: f"{name},{cells.format(*table.dice(name, 2, 6))},{table.die(name, 8)}")
    with pytest.raises(RerollError, match="Name the one"):
        audited(tmp_path, "\n".join([f"Player,{headings},{further}", *rows]))


@pytest.mark.parametrize("is_rigged", [False, True])
def test_a_total_before_its_faces_is_no_further_roll(tmp_path, is_rigged):
    def turn(table, name):
        first, second = table.dice(name, 2, 6)
        return f"<{name}> !roll 2d6+1\n<Bot> {name} rolled 2d6+1: {first + second + 1} [2d6={first},{second}]"

    table = Table(is_rigged)
    result = audited(tmp_path, "\n".join(table.turns(turn)))
    assert (result.verdict, result.rolls) == ("fail" if is_rigged else "pass", table.rolled)
    assert sorted(result.groups) == ["Ann", "Bob"]
    assert not result.left_out
