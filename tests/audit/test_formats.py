"""The table of formats, and logs as people keep them. Each is written from known dice, and must give those back."""

import random
import re
import zipfile
from collections import Counter
from itertools import zip_longest
from pathlib import Path

import pytest
import workbooks
from helpers import answer, run
from riggings import lines

from reroll import RerollError
from reroll.audit import audit
from reroll.audit.formats import FORMATS, Layout, catalogue, read_log
from reroll.audit.formats.source import Source

CASES = Path(__file__).with_name("cases")
SAMPLES = {path.stem: path for path in (CASES / "formats").iterdir()}
SOURCE = random.Random(1)
ANN, BOB = SOURCE.choices(range(1, 21), k=200), SOURCE.choices(range(1, 21), k=120)
LUCKY = [max(pair) for pair in zip(ANN, SOURCE.choices(range(1, 21), k=200), strict=True)]
D6 = SOURCE.choices(range(1, 7), k=240)
COUNTS = {face: D6.count(face) for face in range(1, 7)}


def saved(folder, text):
    (folder / "log").write_text(text, "utf-8")
    return folder / "log"


def audited(folder, text, **options):
    return audit(saved(folder, text), seconds=0, **options)


def joined(cells, between=","):
    return between.join(map(str, cells))


def sheet(*rows):
    return lines(map(joined, rows))


def batches(rolls, size):
    return [rolls[at : at + size] for at in range(0, len(rolls), size)]


def rolls_by_group(log):
    groups = {}
    for cell, player, count in zip_longest(log.cells, log.players, log.counts):
        groups.setdefault(player if len(set(log.players)) > 1 else "", []).extend([int(cell)] * (count or 1))
    return groups


def test_each_format_has_a_sample():
    assert SAMPLES.keys() == FORMATS.keys()


@pytest.mark.parametrize("name", FORMATS)
def test_a_sample_is_claimed_by_its_own_format_alone(name):
    assert catalogue.claims(Source(SAMPLES[name].read_text(), name, Layout())) == [name]
    for layout in (Layout(), Layout(format=name)):
        log = read_log(SAMPLES[name], layout, print)
        assert (log.format, sum(log.counts) or len(log.cells), log.omissions) == (name, 60, {})


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMATS)
def test_the_wrong_format_gives_no_traceback(name):
    refusals = 0
    for path in SAMPLES.values():
        try:
            audit(path, format=name, seconds=0)
        except RerollError:
            refusals += 1
    assert refusals < len(SAMPLES)


@pytest.mark.parametrize(
    ("name", "options", "verdict", "rolls"),
    [
        ("sheet_with_blanks.csv", {"column": "Natural", "dice": "d20"}, "fail", 489),
        ("counts_in_a_row.txt", {"counts": True}, "fail", 180),
        ("counts_as_dict.txt", {}, "pass", 5000),
        ("pairs_with_slips.txt", {"dice": "d6"}, "pass", 601),
        ("kills_by_item.csv", {"column": "Rare helm", "weights": "hit=1, miss=15"}, "pass", 400),
        ("rolls.xlsx", {}, "pass", 200),
    ],
)
def test_the_stored_cases(name, options, verdict, rolls):
    report = audit(CASES / name, seconds=0, **options)
    assert (report.verdict, report.rolls) == (verdict, rolls)


PAIRS = list(zip_longest(ANN, BOB, fillvalue=""))
BOTH = {"Ann": ANN, "Bob": BOB}
IN_ORDER = {
    "a column for each player": (sheet(["Ann", "Bob"], *PAIRS), BOTH),
    "as pandas saves them": (
        sheet(["", "Ann", "Bob"], *([at, a, b and float(b)] for at, (a, b) in enumerate(PAIRS))),
        BOTH,
    ),
    "beside a mistyped row number": (
        sheet(["No", "Ann", "Bob"], *([at if at != 9 else "9?", *pair] for at, pair in enumerate(PAIRS))),
        BOTH,
    ),
    "under a title, above their figures": (
        sheet(["Our d20s", "", ""], ["", "Ann", "Bob"], *(["", *pair] for pair in PAIRS), ["Nat 20s", 9, 7]),
        BOTH,
    ),
    "side by side": (
        sheet(["Player", "Roll", "", "Player", "Roll"], *(["Ann", a, "", b and "Bob", b] for a, b in PAIRS)),
        BOTH,
    ),
    "side by side under names": (
        sheet(
            ["Ann", "", "", "Bob", ""],
            ["No", "Roll", "", "No", "Roll"],
            *([at, a, "", at, b] for at, (a, b) in enumerate(PAIRS, 1)),
        ),
        BOTH,
    ),
    "a row for each player": (sheet(["Ann", *ANN], ["Bob", *BOB]), BOTH),
    "runs under names": (lines(["Ann", *map(joined, batches(ANN, 10)), "Bob", *map(joined, batches(BOB, 10))]), BOTH),
    "single rolls under names": (lines(["Ann", *map(str, ANN), "", "Bob:", *map(str, BOB)]), BOTH),
    **{
        f"runs numbered as {form}": (
            lines(form.format(at + 1, at * size + 1, at * size + size) + joined(run, between) for at, run in runs),
            {"": D6},
        )
        for form, between, size in [
            ("{0}. ", " ", 10),
            ("{0}) ", ", ", 3),
            ("{0}: ", " ", 5),
            ("{1}-{2}: ", ", ", 20),
            ("{0},", ",", 8),
            ("{1} ", " ", 10),
        ]
        for runs in [enumerate(batches(D6, size))]
    },
    **{
        f"cells such as {form}": (
            sheet(
                ["Player", "Roll"], *(["Ann", form.format(roll) if roll in (1, 20) else roll] for roll in [20, *ANN])
            ),
            {"": [20, *ANN]},
        )
        for form in ("Nat {}!", "nat{}", "{}!", "**{}**", "{} (crit)", "NATURAL {}")
    },
    "a natural among spaces": (joined((f"Nat {roll}!" if roll == 20 else roll for roll in ANN), " "), {"": ANN}),
}


@pytest.mark.parametrize("form", IN_ORDER)
def test_every_roll_is_read_in_its_order(form, tmp_path):
    text, expected = IN_ORDER[form]
    assert rolls_by_group(read_log(saved(tmp_path, text), Layout(), print)) == expected


TALLIES = [
    str(COUNTS),
    str(Counter(D6)),
    f"counts = {COUNTS}",
    f"defaultdict(<class 'int'>, {COUNTS})",
    str({str(face): count for face, count in COUNTS.items()}),
    "{" + joined((f"np.int64({face}): np.int64({count})" for face, count in COUNTS.items()), ", ") + "}",
    "{" + joined((f"{face}={count}" for face, count in COUNTS.items()), ", ") + "}",
    "Map(6) { " + joined((f"{face} => {count}" for face, count in COUNTS.items()), ", ") + " }",
    joined((f"{face}: {count}" for face, count in COUNTS.items()), ", "),
    lines(f"{face}s: {count} times (16.7%)" for face, count in COUNTS.items()),
    lines(f"{face}: {'|' * count}" for face, count in COUNTS.items()),
    sheet(COUNTS, COUNTS.values()),
    sheet((f"{face}s" for face in COUNTS), COUNTS.values()),
    sheet(["Roll", *COUNTS], ["Count", *COUNTS.values()]),
    str(Counter(D6).most_common()),
    *(
        lines(line.format(*pair) for pair in COUNTS.items())
        for line in (
            "{} was rolled {} times",
            "You rolled {} {} times.",
            "Face {} came up {} times (16.5%)",
            "  {} - {} rolls - 16.5%",
            "Side {}: {}",
            "Number of {}s: {}",
            "{}: {} 16.5%",
            "{{ {} {} }}",
            "| **{}** | **{}** |",
            "{1:7} {0}",
            "Augenzahl {} kam {} mal von 240",
            "{}  0.1667  {}  40  1.252",
        )
    ),
    sheet(["One", "Two", "Three", "Four", "Five", "Six"], COUNTS.values()),
    str(COUNTS).replace("}", ",}\nIs this fair?"),
    sheet(["Face", *COUNTS, "Total"], ["Count", *COUNTS.values(), 240], ["Share", *["16.7%"] * 6, ""]),
    sheet(["Player", *COUNTS], ["Ann", *COUNTS.values()], ["Total", *COUNTS.values()]),
]


@pytest.mark.parametrize("text", TALLIES)
def test_a_tally_as_programs_print_it_and_people_write_it(text, tmp_path):
    assert Counter(rolls_by_group(read_log(saved(tmp_path, text), Layout(), print))[""]) == COUNTS


def listed(line, counts=COUNTS):
    total = sum(counts.values())
    return lines(line.format(face, count, count / total) for face, count in counts.items()).strip()


@pytest.mark.parametrize("line", ["{0}: {1} {2:.3f}", "{0} -> {0}00 so far, {1} new ({2:.1%})", "{0},{1},{2}"])
def test_shares_tell_the_counts_and_other_figures_are_left_out(line, tmp_path):
    few = {1: 3, 2: 1, 3: 6, 4: 2, 5: 2, 6: 5}
    text = f"My die\n{listed(line, few)}\nchi-square = 5.95 with 5 degrees of freedom\np = 0.31\n"
    log = read_log(saved(tmp_path, text), Layout(), print)
    assert (log.cells, log.counts) == (list("123456"), list(few.values()))
    assert "Left out 2 lines" in log.account()[0]


@pytest.mark.parametrize("line", ["Roll {}: {}", "{}. {}", "Die {}: {}"])
def test_a_few_numbered_rolls_are_no_tally(line, tmp_path):
    assert audited(tmp_path, lines(line.format(*pair) for pair in enumerate(D6[:10], 1))).rolls == 10
    with pytest.raises(RerollError, match="several ways"):
        audited(tmp_path, lines(line.format(*pair) for pair in enumerate([45, 87, 21, 99, 60, 20], 1)))


def test_shares_confirm_a_tally_of_names(tmp_path):
    text = "Share of heads: 120/200 or 60%\nShare of tails: 80/200 or 40%\n\n[Done]\n"
    assert audited(tmp_path, text).sample.counts.tolist() == [120, 80]


def test_counts_with_thousands_and_in_bold(tmp_path):
    many = {face: 25 * count for face, count in COUNTS.items()}
    for text in (listed("{0} - {1:,} rolls - {2:.1%}", many), "[{}, {}, {}, {}, **{}**, **{}**] stddev=20"):
        report = audited(tmp_path, text.format(*many.values()), dice="d6")
        assert report.sample.counts.tolist() == list(many.values())


def test_expected_counts_do_not_pass_for_the_true_ones(tmp_path):
    rows = zip(range(2, 9), [9, 22, 27, 45, 30, 16, 11], [10, 20, 30, 40, 30, 20, 10], strict=True)
    text = lines(f"Sum {face} came {seen} times, not {due} ({due / 160:.2%})" for face, seen, due in rows)
    with pytest.raises(RerollError, match='2 "9" or 3 "10"'):
        audited(tmp_path, text)
    assert audited(tmp_path, text, dice="2d4", counts=True, column="2").sample.counts[0] == 9


@pytest.mark.parametrize("more", [" <- too many?", " (expected 40)", "\nAgain\n" + listed("{}: {} times")])
def test_a_part_of_a_tally_is_not_taken_for_the_whole(more, tmp_path):
    with pytest.raises(RerollError, match="may belong to the tally"):
        audited(tmp_path, listed("{}: {} times") + more)


@pytest.mark.parametrize("counts", [[9, 11, 10, 13, 11, 6], [2, 5, 9, 10, 14, 17, 13, 12, 8, 7, 3], [200] * 100])
def test_numbers_above_the_faces_of_so_many_may_be_counts(counts, tmp_path):
    with pytest.raises(RerollError, match="`format` tally"):
        audited(tmp_path, str(counts))
    assert audited(tmp_path, str(counts), format="tally").rolls == sum(counts)


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("Shot,Chance,Result", "{at},{chance}%,"),
        ("Chance,Result", "0.{chance},"),
        ("Soldier,Hit chance,Hit?", "{name},{chance}%,"),
        ("Player,Roll,Modifier", "{name},,{chance}"),
        ("Turn,Hero,d20", "{at},{name},"),
        ("Soldier,Accuracy,Landed", "{name},65%,"),
        ("Chance", "{chance}"),
        ("", "{chance}%,"),
    ],
)
def test_nothing_stands_in_for_results_that_are_missing(heading, row, tmp_path):
    rows = (row.format(at=at, chance=35 + 10 * roll, name=("Ann", "Bob")[roll % 2]) for at, roll in enumerate(D6, 1))
    with pytest.raises(RerollError, match="no result"):
        audited(tmp_path, lines([heading, *rows]))


@pytest.mark.parametrize("slip", [0, 1, 13])
def test_a_slip_does_not_make_fair_sums_fail_as_one_die(slip, tmp_path):
    text = lines([*map(sum, batches(D6, 2)), slip])
    report = audited(tmp_path, text)
    assert (report.verdict, report.readings[0]["flag"]) == ("unclear", "`dice` 2d6")
    assert audited(tmp_path, text, dice="2d6").verdict == "pass"


@pytest.mark.parametrize("first", ["x3", "l", "'3", "3o5"])
def test_a_mistyped_first_roll_is_no_title(first, tmp_path):
    assert f'line 1: "{first}"' in audited(tmp_path, lines([first, *D6])).left_out[0]


@pytest.mark.parametrize(
    "line", ["Game {}: {} rolls", "Number {}: {}", "Trial {} rolled {} times", "Value of die {} is {}", "Time {}: {}"]
)
def test_numbered_results_in_words_are_no_tally(line):
    text = lines(line.format(*pair) for pair in enumerate(ANN[:30], 1))
    assert "tally" not in catalogue.claims(Source(text, "log", Layout()))


@pytest.mark.parametrize("first", ["irandom(5 3", "irandom5 -> 3", "random(100) -> 3.5"])
def test_a_mistyped_first_call_is_neither_a_title_nor_a_name(first, tmp_path):
    with pytest.raises(RerollError, match="results of one call"):
        audited(tmp_path, lines([first, *(f"irandom(5) -> {roll - 1}" for roll in D6)]))


def test_a_heading_may_resemble_the_names_under_it(tmp_path):
    assert audited(tmp_path, lines(["Tier", *(f"Tier {roll}" for roll in D6)])).rolls == len(D6)


def test_bare_counts_are_those_of_the_faces_in_order(tmp_path):
    counts = [10, 21, 28, 44, 50, 61, 48, 39, 31, 19, 9]
    assert audited(tmp_path, joined(counts), counts=True, dice="2d6").sample.counts.tolist() == counts
    report = audited(tmp_path, "Red: 10 12 9 9\nBlue: 20 21 19 20", counts=True)
    assert {name: group.rolls for name, group in report.groups.items()} == {"Red": 40, "Blue": 80}
    with pytest.raises(RerollError, match="11 counts for 1 to 12"):
        audited(tmp_path, joined(counts), counts=True, dice="d12")


@pytest.mark.parametrize(
    "row", [lambda a, b: sorted((a, b)), lambda a, b: (a, a), lambda a, b: (a, a + 1), lambda a, b: (a, 1 + b % 8)]
)
def test_columns_that_are_related_or_unlike_are_no_players(row, tmp_path):
    with pytest.raises(RerollError, match="Name the one"):
        audited(tmp_path, sheet(["A", "B"], *map(row, ANN, BOB)))


def test_a_slip_may_be_the_title_of_another_die(tmp_path):
    assert audited(tmp_path, lines(map(str, [*D6, "now the big one", *ANN]))).verdict == "unclear"
    assert audited(tmp_path, lines(map(str, ["d6", *D6, "d20", *ANN]))).verdict == "pass"


def test_faces_without_their_counts_are_no_tally(tmp_path):
    with pytest.raises(RerollError, match="no rolls"):
        audited(tmp_path, sheet(["Face", "Count"], *((face, "") for face in COUNTS)))


def test_a_tally_of_names_across_the_top(tmp_path):
    assert audited(tmp_path, "Heads,Tails\n55,45\n").sample.counts.tolist() == [55, 45]


def with_cells(rolls, changes, kind="Attack"):
    rows = ([at, kind if at in changes else "Attack", changes.get(at, roll)] for at, roll in enumerate(rolls))
    return sheet(["No", "Type", "Roll"], *rows)


def where(rolls, *faces):
    return [at for at, roll in enumerate(rolls) if roll in faces]


@pytest.mark.parametrize("dice", [None, "d20"])
@pytest.mark.parametrize(("rolls", "verdict"), [(ANN, "pass"), (LUCKY, "fail")])
def test_a_few_blank_and_impossible_cells_are_counted(rolls, verdict, dice, tmp_path):
    report = audited(tmp_path, with_cells(rolls, {5: "", 9: "", 20: 177, 30: "l2", 40: "#N/A", 50: 1.5}), dice=dice)
    assert (report.verdict, report.rolls) == (verdict, 194)
    assert [note.split(".")[0] for note in report.left_out] == [
        "Left out 2 blank cells among the rolls",
        "Left out 4 cells that cannot be rolls",
    ]


@pytest.mark.parametrize(("cell", "kind"), [("", "Attack"), ("", "Fumble"), ("oops", "Attack")])
def test_fair_dice_do_not_fail_because_one_face_was_not_written(cell, kind, tmp_path):
    rolls = [*range(1, 21)] * 40
    rolls = random.Random(1).choices(rolls, k=len(rolls))
    text = with_cells(rolls, dict.fromkeys(where(rolls, 1)[:38], cell), kind)
    assert audited(tmp_path, text, dice="d20").verdict == "unclear"


def test_slips_that_could_hide_a_fault_allow_no_pass(tmp_path):
    assert audited(tmp_path, with_cells(ANN, dict.fromkeys(range(10, 19), "max")), dice="d20").verdict == "unclear"


def test_the_rolls_of_a_larger_die_are_no_slips(tmp_path):
    with pytest.raises(RerollError, match="21 is outside"):
        audited(tmp_path, with_cells(ANN, dict.fromkeys(range(10, 15), 21)), dice="d20")


def test_one_players_blanks_do_not_excuse_another(tmp_path):
    rows = (
        [roll if at % 3 else "", lucky, 21 - roll if at % 3 == 1 else ""]
        for at, (roll, lucky) in enumerate(zip(ANN[::-1], LUCKY, strict=True))
    )
    assert "For Bob" in audited(tmp_path, sheet(["Ann", "Bob", "Cy"], *rows)).summary


def test_a_natural_among_totals_gets_their_modifier(tmp_path):
    text = sheet(["Dice", "Total"], *(["1d20+5", "Nat 20" if roll == 20 else roll + 5] for roll in ANN))
    assert (audited(tmp_path, text).sample.symbols + 1).tolist() == ANN


@pytest.mark.parametrize(("mark", "blank"), [("x", ""), ("Helm", "-"), ("1", ""), ("250", "")])
@pytest.mark.parametrize("weights", ["hit=1, miss=5", "helm=1, nothing=5"])
def test_a_blank_is_no_drop(mark, blank, weights, tmp_path):
    text = sheet(["Kill", "Drop"], *([at, mark if roll == 6 else blank] for at, roll in enumerate(D6, 1)))
    report = audited(tmp_path, text, weights=weights)
    assert (report.format, report.sample.symbols.tolist()) == ("drops", [int(roll != 6) for roll in D6])


def test_empty_rows_are_tries_and_rows_that_wait_are_not(tmp_path):
    drops = ["Helm" * (roll == 6) for roll in [6, *D6, 6]]
    assert audited(tmp_path, lines(drops), weights="helm=1, none=5").rolls == len(drops)
    text = sheet(["Kill", "Drop"], *enumerate(drops + [""] * 300, 1))
    assert audited(tmp_path, text, weights="helm=1, none=5").verdict == "unclear"


def of_one(rolls):
    return [["Friday's game"], [], ["Turn", "Roll"], *enumerate(rolls, 1)]


@pytest.mark.parametrize("write", [workbooks.xlsx, workbooks.ods])
def test_a_workbooks_sheets_are_its_groups(write, tmp_path):
    path = write(tmp_path / "log", {"About": [["Kept by Ann"]], "Ann": of_one(ANN), "Empty": [], "Bob": of_one(BOB)})
    log = read_log(path, Layout(), print)
    assert (rolls_by_group(log), log.place(200)) == (BOTH, f'{path}, sheet "Bob", line 4')
    assert rolls_by_group(read_log(path, Layout(sheet="bob"), print)) == {"": BOB}
    report = audit(write(tmp_path / "log", {"d20": of_one([*ANN, "#N/A", 3]), "d6": of_one(D6)}), seconds=0)
    assert (report.verdict, report.groups["1d6"].rolls, len(report.left_out)) == ("pass", 240, 1)


@pytest.mark.parametrize("order", [("One", "Two"), ("Two", "One")])
def test_one_players_tally_is_not_joined_to_a_sheet_of_several(order, tmp_path):
    def tally(*players):
        return [["Player", "Face", "Count"], *([name, face, 20 + face] for name in players for face in range(1, 7))]

    sheets = {"One": tally("Ann"), "Two": tally("Bob", "Cy")}
    path = workbooks.xlsx(tmp_path / "log", {name: sheets[name] for name in order})
    with pytest.raises(RerollError, match="Name the one to judge"):
        read_log(path, Layout(), print)


def test_a_workbook_past_the_limits_is_refused_before_it_is_loaded(tmp_path):
    far = (
        '<table:table-row table:number-rows-repeated="90000"><table:table-cell/></table:table-row><table:table-row>'
        '<table:table-cell table:number-columns-repeated="1000"/>{}</table:table-row>'
    )
    value = '<table:table-cell office:value-type="float" office:value="1"/>'
    assert audit(workbooks.ods(tmp_path / "a", {"a": of_one(ANN)}, far.format("")), seconds=0).rolls == 200
    workbooks.ods(tmp_path / "a", {"a": of_one(ANN)}, far.format(value))
    workbooks.xlsx(tmp_path / "b", {"a": of_one(ANN)}, '<row r="90000"><c r="ZZ90000"><v>1</v></c></row>')
    for name in "ab":
        with pytest.raises(RerollError, match="past the limits"):
            audit(tmp_path / name, seconds=0)
    (tmp_path / "cut").write_bytes((CASES / "rolls.xlsx").read_bytes()[:900])
    zipfile.ZipFile(tmp_path / "other", "w").writestr("word/document.xml", "")
    for name in ("cut", "other"):
        with pytest.raises(RerollError, match="is damaged, or is no workbook"):
            audit(tmp_path / name, seconds=0)


FEW = Counter(ANN[:150])
REROLLS = [(a, b if a < 6 else "", b if a < 6 else a) for a, b in zip(ANN, ANN[::-1], strict=True)]
# Each is refused with advice to give an option. Every answer that the message offers is then tried.
QUESTIONS = {
    "a tally, or numbered rolls": (sheet(*((face, FEW[face]) for face in range(1, 21))), {}),
    "a tally, or six rolls": ("31, 18, 22, 19, 21, 69", {}),
    "faces, or the numbers of rolls": (sheet(["Die", *range(1, 11)], ["Red", *ANN[:10]], ["Blue", *BOB[:10]]), {}),
    "a roll and its reroll": (sheet(["First roll", "Reroll", "Final"], *REROLLS), {}),
    "the die that was kept": (sheet(["First roll", "Reroll", "Final"], *REROLLS), {"column": "Final"}),
    "a roll and its total": (sheet(["Die", "Wurf", "Ergebnis"], *(["d20", roll, roll + 5] for roll in ANN)), {}),
    "different things": (sheet(["Attack", "Damage"], *zip(ANN, D6, strict=False)), {}),
    "several columns of counts": (sheet(["Face", "Red", "Blue"], *((f, n, n + f) for f, n in COUNTS.items())), {}),
    "many blanks": (sheet(["Kill", "Coins"], *((at, roll * 10 if roll > 3 else "") for at, roll in enumerate(D6))), {}),
    "sheets that differ": ({"Log": of_one(ANN), "Tally": [["Face", "Count"], *Counter(ANN).items()]}, {}),
    "a sheet and its copy": ({"Log": of_one(ANN), "Sorted": of_one(sorted(ANN))}, {}),
    "no such sheet": ({"Log": of_one(ANN)}, {"sheet": "Rolls"}),
    "keys": (f'{{"rolls": {ANN}, "best": [20, 20, 19]}}', {}),
    "keys that may be faces": (str({str(at): roll for at, roll in enumerate(ANN[:50], 1)}), {}),
    "no such column": (sheet(["Turn", "Roll"], *enumerate(ANN)), {"column": "Result"}),
}


def answers_to(message):
    """The options that a message offers."""
    if formats := re.findall(r"`format` ([\w-]+)(?: `column` (\d+))?", message):
        return [{"format": name, "column": column or None} for name, column in formats]
    if columns := re.findall(r"`column` (\d[\d,]*\d)", message):
        return [{"column": columns[0]}]
    also = {"counts": True} if "`counts`" in message else {}
    if "`sheet`" in message or "the key " in message:
        return [{"sheet" if "`sheet`" in message else "column": name} for name in re.findall('"(.*?)"', message)]
    return [{"column": number} | also for number in re.findall(r'(\d+) "', message)] or [also]


@pytest.mark.parametrize("question", QUESTIONS)
def test_every_answer_that_a_refusal_offers_gets_a_verdict(question, tmp_path):
    log, options = QUESTIONS[question]
    path = saved(tmp_path, log) if isinstance(log, str) else workbooks.xlsx(tmp_path / "log", log)
    with pytest.raises(RerollError) as refusal:
        audit(path, seconds=0, **options)
    for offered in answers_to(str(refusal.value)):
        assert audit(path, seconds=0, **options | offered).rolls > 0


SHORT = sheet(["Turn", "Roll"], *enumerate(D6[:30], 1)) + "\n"
DROPS = sheet(["Kill", "Drop"], *((at, ["Helm", "Axe", "", "", "", ""][roll - 1]) for at, roll in enumerate(D6, 1)))


@pytest.mark.parametrize(
    ("text", "options", "advice", "change"),
    [
        (SHORT + "31,\n32,4", {}, 'write "unknown"', ("31,", "31,unknown")),
        (SHORT + "31,\n32,4", {}, "delete the row", ("31,\n", "")),
        (SHORT + "31,33", {}, "give `values` or `dice`", {"values": range(1, 41)}),
        (SHORT + "31,33", {}, "Correct it", (",33", ",3")),
        (SHORT, {"format": "csv"}, "The formats are results, calls, runs, table", {"format": "table"}),
        (SHORT, {"sheet": "Log"}, "Leave out `sheet`", {"sheet": None}),
        (SHORT, {"chance": "Turn"}, "Leave out `chance`", {"chance": None}),
        (DROPS, {"weights": "helm=1, axe=1"}, 'as "nothing"', {"weights": "helm=1, axe=1, nothing=4"}),
        ("# 1 2 3 4\n# 31 25 28 22", {}, 'take out the "#"', ("#", "")),
        ("4\n" * 40, {}, "with `values`", {"values": range(1, 7)}),
        ("0,25\n0,75\n0,5\n0,125\n0,3", {}, "as points|as a point", (",", ".")),
        (lines(f"{roll}.25" for roll in ANN), {}, "Give their range", {"values": range(101)}),
        (lines(f"Ann: 1d20 = {roll}" for roll in ANN), {"dice": "d6"}, "Leave out `dice`", {"dice": None}),
        (lines(f"Ann: 1d20 = {roll}" for roll in ANN), {"values": range(1, 7)}, "takes no", {"values": None}),
        (
            sheet(["Hit (d20)", "Damage"], *zip(ANN, D6, strict=False)),
            {"column": "1,2"},
            "in each heading",
            ("Damage", "Damage (d6)"),
        ),
        (sheet(["Heads", "Tails"], *zip(ANN[:9], BOB, strict=False)), {}, "take out the heading", ("Heads,Tails", "")),
    ],
)
def test_other_advice_leads_to_a_verdict(text, options, advice, change, tmp_path):
    with pytest.raises(RerollError, match=advice):
        audited(tmp_path, text, **options)
    text, options = (text, options | change) if isinstance(change, dict) else (text.replace(*change), options)
    assert audited(tmp_path, text, **options).rolls > 0


@pytest.mark.slow
def test_the_command_names_the_format_and_takes_one(tmp_path):
    assert 'the format "columns"' in run("audit", SAMPLES["columns"], "--seconds", 0).stdout
    path = saved(tmp_path, "31, 28, 22, 29, 21, 29")
    assert "--format tally for faces and their counts" in run("audit", path, status=2).stderr
    found = answer("audit", path, "--format", "tally", "--seconds", 0)
    assert (found["format"], found["rolls"]) == ("tally", 160)
