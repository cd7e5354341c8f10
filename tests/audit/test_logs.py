"""Logs as people have them: dice notation, chats, exports, tallies and chances, fair and rigged."""

import itertools
import json
import random
from collections import Counter
from itertools import product
from pathlib import Path

import pytest
from helpers import answer, run
from riggings import FAIR, RIGGED, lines, pool

from reroll import RerollError
from reroll.audit import audit
from reroll.audit.dice import parse
from reroll.audit.mercy import no_longer_run

CASES = Path(__file__).with_name("cases")


def audited(folder, text, **options):
    (folder / "log").write_text(text, "utf-8")
    return audit(folder / "log", seconds=0, **options)


@pytest.mark.parametrize(
    ("name", "options", "verdict", "rolls", "said"),
    [
        ("advantage_d20.txt", {"values": range(1, 21)}, "fail", 100, "better of two"),
        ("streak_breaker_d20.txt", {"values": range(1, 21)}, "fail", 300, "streaks of 10 or less are cut short"),
        ("ai_against_human.csv", {}, "fail", 600, "For Human"),
        ("tally.csv", {}, "fail", 65_500, "unfair"),
        ("fair_2d6.txt", {}, "unclear", 300, "depends on what was rolled"),
        ("fair_2d6.txt", {"dice": "2d6"}, "pass", 300, "would show an average that is off by"),
        ("mixed_dice.csv", {}, "pass", 400, ""),
        ("discord_bot.csv", {}, "pass", 491 + 2 * 56 + 4 * 53, ""),
        ("sorted_pools.txt", {}, "pass", 600, ""),
        ("hit_chances.csv", {}, "pass", 400, ""),
        ("fate_dice.txt", {}, "pass", 300, ""),
        ("five_dice_a_line.txt", {}, "pass", 500, ""),
        ("vtt_log.json", {}, "pass", 150, ""),
        ("d20_never_20.txt", {}, "fail", 2000, "it never shows 20"),
        ("only_even.txt", {"values": range(10_000)}, "fail", 5000, "lowest bit"),
    ],
)
def test_the_stored_cases(name, options, verdict, rolls, said):
    result = audit(CASES / name, seconds=0, **options)
    assert (result.verdict, result.rolls) == (verdict, rolls)
    assert said in result.summary


@pytest.mark.parametrize(
    ("text", "dice", "total"),
    [
        ("2d6+3", [6, 6], lambda a, b: a + b + 3),
        ("4d6kh3", [6] * 4, lambda *dice: sum(dice) - min(dice)),
        ("4D6 dl1", [6] * 4, lambda *dice: sum(dice) - min(dice)),
        ("5d4dh2", [4] * 5, lambda *dice: sum(sorted(dice)[:3])),
        ("2d20kl + -1", [20, 20], lambda a, b: min(a, b) - 1),
        ("d20+5 with advantage", [20, 20], lambda a, b: max(a, b) + 5),
        ("1d8[fire] - 1d4", [8, 4], lambda a, b: a - b),
        ("4dF", [3] * 4, lambda *dice: sum(dice) - 8),
        ("d%+d6ro1", [100, 6, 6], lambda a, b, c: a + (c if b == 1 else b)),
    ],
)
def test_a_distribution_by_counting_all_throws(text, dice, total):
    counts = Counter(total(*throw) for throw in product(*(range(1, sides + 1) for sides in dice)))
    parsed = parse(text)
    expected = {value: count / counts.total() for value, count in counts.items()}
    assert dict(zip(parsed.totals, parsed.chances, strict=True)) == pytest.approx(expected)


def test_an_exploding_die_and_what_is_refused():
    assert parse("d6!").chances @ parse("d6!").totals == pytest.approx(4.2)
    for text in ("2d6r<2", "d1", "0d6", "3d6kh4", "2d6*2", "7", "", "999d999", "5d10>7"):
        assert parse(text) is None


@pytest.mark.parametrize(("longest", "chance", "total"), [(3, 0.5, 300), (1, 0.25, 60), (6, 0.75, 200), (2, 0.9, 30)])
def test_the_chance_of_no_long_run_against_its_recurrence(longest, chance, total):
    states = [1.0] + [0.0] * longest
    for _ in range(total):
        states = [sum(states) * (1 - chance), *(each * chance for each in states[:-1])]
    assert sum(states) / 2 < no_longer_run(longest, chance, total) < 1e-9 + 2 * sum(states)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("Advantage on a d20", "(advantage)"),
        ("A d20 that never shows 20", "never shows 20"),
        ("A shuffle bag of 100", "shuffle bag"),
        ("A streak breaker: never four of 10 or less", "streak breaker"),
        ("Never the same roll twice", "never repeats the last roll"),
        ("High follows high 65% of the time", "come in streaks"),
        ("Drift from high to low", "change over time"),
        ("A 10% drop that is certain at the 20th try", "pity timer"),
        ("A 25% drop whose chance grows, as in Dota", "pity timer"),
        ("A wide range whose low bit alternates", "lowest bit"),
        ("Hits by the average of two rolls", "high chances hit more often"),
        ("15 points more after each miss", "likelier after"),
        ("One of four players has advantage, with mixed dice", "For GM"),
        ("A 1 or 2 is always rolled again", "never shows 1 or 2"),
        ("One of four players rolls a 1 to 5 again 4 times in 5", "For GM, this source is unfair: 5 or less comes too"),
        ("The same, among as many fair d8s", "or less on 1d20 comes too seldom"),
        ("One of four players calls 15% of d20s a 20, among as many fair d8s", "20 on 1d20 comes too often"),
    ],
)
def test_a_rigging_is_named(name, said, tmp_path):
    text, options = RIGGED[name](random.Random(1), 1500)
    assert said in audited(tmp_path, text, **options).summary


@pytest.mark.slow
def test_fair_logs_of_each_shape_seldom_fail(tmp_path):
    logs = (shape(random.Random(f"{name} {trial}"), 200) for name, shape in FAIR.items() for trial in range(20))
    verdicts = Counter(audited(tmp_path, text, **options).verdict for text, options in logs)
    assert verdicts["fail"] < verdicts.total() / 100 < verdicts["pass"] / 90


@pytest.mark.parametrize(
    ("roll", "verdicts"),
    [
        (lambda source: source.randint(1, 19), {"--values 1..20": "fail", "--values 1..19": "pass"}),
        (lambda source: sum(pool(source, 2, 6)), {"--dice 2d6": "pass", "--values 2..12": "fail"}),
        (lambda source: sum(pool(source, 3, 6)) + 2, {"--dice 3d6+2": "pass"}),
        (lambda source: sum(sorted(pool(source, 4, 6))[1:]), {"--dice 4d6kh3": "pass"}),
        (lambda source: source.choice(["hit", "hit", "miss"]), {'--weights "1, 1"': "fail"}),
        (lambda source: int(source.random() < 0.1), {"--values 0..1": "fail"}),
        (lambda source: int(source.triangular(30, 60, 35)), {}),
    ],
)
@pytest.mark.slow
def test_a_verdict_never_rests_on_a_guess(roll, verdicts):
    source = random.Random(1)
    found = answer("audit", "-", "--seconds", 0, given=lines(roll(source) for _ in range(1500)), status=1)
    assert found["verdict"] == "unclear"
    assert {reading["flag"]: reading["verdict"] for reading in found["readings"]}.items() >= verdicts.items()


def test_a_fault_of_order_needs_no_guess():
    assert audit([*range(3, 10)] * 40, seconds=0).verdict == "fail"


SOURCE = random.Random(2)
THROWS = [(SOURCE.choice(["Ann", "Bo Lee"]), SOURCE.randint(1, 20)) for _ in range(60)]


def foundry(name, face):
    roll = {"formula": "1d20 + 5", "terms": [{"class": "Die", "faces": 20, "results": [{"result": face}]}]}
    return {"speaker": {"alias": name}, "content": str(face + 5), "rolls": [json.dumps(roll)]}


def roll20(name, face):
    roll = {"type": "V", "rolls": [{"type": "R", "dice": 1, "sides": 20, "results": [{"v": face}]}], "total": face}
    return {"type": "rollresult", "who": name, "origRoll": "1d20", "content": json.dumps(roll)}


def avrae(name, face):
    return f"@{name}  :game_die:\n**Result**: 1d20 ({f'**{face}**' if face == 20 else face}) + 5\n**Total**: {face + 5}"


def each(line, heading=""):
    return heading + lines(line(name, face) for name, face in THROWS)


FORMS = {
    "rolled": each(lambda name, face: f"[19:{face:02}] {name} rolled a {face}!", "Friday's game\n"),
    "warcraft": each(lambda name, face: f"12/3 20:15:{face:02}  {name} rolls {face} (1-20)"),
    "notation": each(lambda name, face: f"{name} rolled 1d20+{face % 3}: {face + face % 3}\n{name}: nice, 3 more"),
    "on a die": each(lambda name, face: f"{name} rolled {face} on a d20"),
    "bare row": each(lambda name, face: f"19:00,{name},d20+1,{face + 1}"),
    "dice maiden": each(lambda name, face: f"{name} Request: `[1d20 + 2]` Roll: `[{face}]` Result: `{face + 2}`"),
    "avrae": each(avrae),
    "foundry text": each(
        lambda name, face: f"[1/5/2024, 8:01:12 PM] {name}\n{face + 5}\n1d20 + 5 = {face} + 5 = {face + 5}\n{'-' * 27}"
    ),
    "roll20 text": each(lambda name, face: f"{name}:rolling 1d20+5\n(\n{face}\n)+5\n=\n{face + 5}"),
    "foundry json": json.dumps([foundry(*throw) for throw in THROWS]),
    "foundry db": each(lambda *throw: json.dumps(foundry(*throw))),
    "roll20 json": json.dumps([{f"-N{at}": roll20(*throw) for at, throw in enumerate(THROWS)}]),
    "discord json": json.dumps(
        {"messages": [{"author": {"name": "Avrae"}, "content": avrae(*each)} for each in THROWS]}
    ),
    "discord csv": each(lambda *throw: f'1,Avrae,2024-01-05,"{avrae(*throw)}"', "AuthorID,Author,Date,Content\n"),
    "records": json.dumps([{"user": name, "die": "d20", "roll": face} for name, face in THROWS]),
    "sides": each(lambda name, face: f"{name};20;{face}", "Player;Sides;Roll\n"),
    "modifier": each(lambda name, face: f"{name},d20,{face},3,{face + 3}", "name,dice,roll,modifier,total\n"),
    "total": each(lambda name, face: f"{name},d20,{face % 4},{face + face % 4}", "name,dice,bonus,total\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_each_players_rolls(form, tmp_path):
    groups = audited(tmp_path, FORMS[form]).groups
    found = {name: (group.sample.symbols + 1).tolist() for name, group in groups.items()}
    assert found == {player: [face for name, face in THROWS if name == player] for player in ("Ann", "Bo Lee")}


@pytest.mark.parametrize(
    ("text", "options", "counts"),
    [
        ("Face;Times\n1;1.200\n2;1.100\n3;0\n4;7", {}, {"1": 1200, "2": 1100, "3": 0, "4": 7}),
        ("H: 55\nT: 45", {"counts": True}, {"heads": 55, "tails": 45}),
        ("9\n8\n7\n6", {"counts": True}, {"1": 9, "2": 8, "3": 7, "4": 6}),
        ('{"sword": 12, "shield": 30}', {}, {"shield": 30, "sword": 12}),
        ("item,count,chance\nsword,12,25%\nshield,30,75%", {}, {"sword": 12, "shield": 30}),
        ("00\n05\n99\n00", {"dice": "d%"}, {"100": 2, "5": 1, "99": 1}),
        ("00,0\n70,3\n" * 5, {}, {"100": 5, "73": 5}),
        ("+-0+\n--00", {}, {"-1": 3, "0": 3, "1": 2}),
        ("1 5 6\n2 2 3", {"dice": "3d6"}, {"1": 1, "2": 2, "3": 1, "5": 1, "6": 1}),
    ],
)
def test_tallies_and_unusual_dice(text, options, counts, tmp_path):
    sample = audited(tmp_path, text, **options).sample
    found = dict(zip(sample.faces, sample.counts.tolist(), strict=True))
    assert (found.items() >= counts.items(), sample.total) == (True, sum(counts.values()))


def test_a_sorted_log_is_a_tally_and_any_column_can_group(tmp_path):
    assert audited(tmp_path, lines(sorted(pool(random.Random(1), 600, 6)))).verdict == "pass"
    text = each(lambda name, face: f"{name},{face}", "table,roll\n")
    assert list(audited(tmp_path, text, by="table").groups) == ["Ann", "Bo Lee"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("dice,result\nd6,3\nd6,9\nd8,1", {}, "line 3: 9 is outside what 1d6 gives"),
        ("chance,result\n" + "50,hit\n60,miss\n" * 4 + "150,hit", {}, 'line 10: "150" is not a chance'),
        ("face,count\n1,5\n2,6\n3,7\n4,many", {}, 'line 5: "many" is not a count'),
        ('[{"roll": 1},\n{"roll": }]', {}, "line 2: this is not valid JSON"),
        ("[" * 100_000 + "{}", {}, "nested too deeply"),
        ("1 2 3", {"dice": "2d6r<2"}, "not dice notation"),
        ("1 2 3", {"dice": "d6", "values": range(6)}, "takes no"),
    ],
)
def test_mistakes(text, options, message, tmp_path):
    with pytest.raises(RerollError, match=message):
        audited(tmp_path, text, **options)


@pytest.mark.slow
def test_groups_in_the_report_and_a_tallys_picture(tmp_path):
    found = answer("audit", CASES / "mixed_dice.csv", "--seconds", 0)
    assert sum(found["groups"][dice]["rolls"] for dice in ("1d20", "1d6", "2d6+3")) == found["rolls"]
    assert "fail" in run("audit", CASES / "tally.csv", "-o", tmp_path / "a.png", status=1).stdout
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def pairs(line, cheat=0.0, heading=""):
    source = random.Random(3)
    throws = [(name, *pool(source, 2, 6)) for name in ["Ann", "Bo"] * 300]
    throws = [(name, a, a if name == "Bo" and source.random() < cheat else b) for name, a, b in throws]
    return heading + lines(line.format(*throw, sum(throw[1:])) for throw in throws)


@pytest.mark.parametrize(
    ("line", "heading"),
    [
        ("{} rolls {} and {}.", ""),
        ("{} rolls {} + {} = {}", ""),
        ("{} rolled: dice_{} dice_{}", ""),
        ("{},{},{}", "Player,Die 1,Die 2\n"),
        ("{} Request: `2d6 t4` Roll: `[{}, {}]` Result: `1`", ""),
        ("{}: 2d6: {} {} -> 1 hits", ""),
    ],
)
def test_both_dice_of_a_throw_count(line, heading, tmp_path):
    assert (fair := audited(tmp_path, pairs(line, 0, heading))).verdict == "pass" and fair.rolls == 1200
    assert (
        "For Bo, this source is predictable: it throws too many doubles"
        in audited(tmp_path, pairs(line, 0.25, heading)).summary
    )


def test_a_name_that_tells_the_result_makes_no_group(tmp_path):
    source = random.Random(4)
    stars = source.choices([3, 4, 5], [85, 13, 2], k=600)
    gacha = lines(["Name,Rarity", *(f"sword of {count} {source.randrange(3)}x,{count}" for count in stars)])
    shouts = lines(
        f"{'Critical hit: ' * (face > 17)}Ann {'misses, ' * (face < 9)}rolled {face}" for face in pool(source, 400, 20)
    )
    shots = lines(
        f"Ann {'hits' if face <= 70 else 'misses'} (Chance: 70, Rolled: {face})" for face in pool(source, 400, 100)
    )
    for text, options in ((gacha, {"column": "rarity", "weights": "85 13 2"}), (shots, {})):
        assert audited(tmp_path, text, **options).verdict == "pass"
    assert audited(tmp_path, shouts).verdict == "pass"


def test_counts_past_2_to_the_31(tmp_path):
    for tails, verdict in ((3_000_020_000, "pass"), (3_100_000_000, "fail")):
        assert audited(tmp_path, f"side,count\nH,3000000000\nT,{tails}").verdict == verdict


@pytest.mark.parametrize(("above", "below"), [("", ""), ("```json\n", "\n```\n"), ("// Friday's game\n\n", "")])
def test_json_under_a_title_and_a_name_spelled_in_several_ways(above, below, tmp_path):
    names = ["Ann", "ann.", "\uff21\uff4e\uff4e", "Bo"] * 15
    records = [{"player": name, "dice": "1d6", "roll": 1 + index % 6} for index, name in enumerate(names)]
    report = audited(tmp_path, above + json.dumps(records, indent=1) + below)
    assert {name: group.rolls for name, group in report.groups.items()} == {"Ann": 45, "Bo": 15}


@pytest.mark.parametrize("written", ["{}", "{} ", "[{}]"])
def test_a_throw_of_fate_dice_is_no_ruler(written, tmp_path):
    throws = [random.Random(seed).choices("+-0", k=4) for seed in range(100)] + [list("----")]
    rows = ["".join(written.format(sign) for sign in throw).replace("[0]", "[ ]") for throw in throws]
    report = audited(tmp_path, lines(["Fate", "----------", *rows]))
    assert report.sample.counts.tolist() == [sum(throw.count(sign) for throw in throws) for sign in "-0+"]


@pytest.mark.parametrize(
    ("heading", "row", "options", "groups"),
    [
        ("", "Player {turn} rolled {0}", {}, {"Player 1": 20, "Player 2": 20}),
        ("", "Game {turn}: {0}, {1}, {2}, {3}, {4}, {5}", {}, {"Game 1": 120, "Game 2": 120}),
        ("", "Day {turn} (3/4) - {0} nat {1}! {2} {3} {4} {5}", {}, {"Day 1 (3/4)": 120, "Day 2 (3/4)": 120}),
        ("", "19:02 - p{turn}: I rolled a {0}\n19:03 - p{turn}: 9 to hit ({1} on the die)", {}, {"p1": 40, "p2": 40}),
        ("", "{number}. {name}: {0}-{1}", {}, {"Ann": 40, "Bo": 40}),
        ("", "{name} rolled {face}", {}, {"Ann": 20, "Bo": 20}),
        ("", "Avrae\n{name} makes a check!\n1d6 ({0}) = {0}", {}, {"Ann": 20, "Bo": 20}),
        ("", '<font color="#606">{name}: [ATTACK] Axe [+1]</font> [1d6 = {0}]<br />', {}, {"Ann": 20, "Bo": 20}),
        ("", "[main] {name} : CC<=3 (1D6<=3) \uff1e {0} \uff1e Done", {}, {"Ann": 20, "Bo": 20}),
        ("Author,Content", 'bot,"@{name}, {0} <- [{0}] 1d6"', {}, {"Ann": 20, "Bo": 20}),
        ("Runner,Dice,Hits", '{name},"{0},{1},{2}",{3}', {}, {"Ann": 60, "Bo": 60}),
        ("No,Ann,Bo", "{number},{0},{1}", {"column": "Ann,Bo"}, {"Ann": 40, "Bo": 40}),
        ("Roll #,Blue d6,Red d6", "{number},{0},{1}", {}, {"Blue d6": 40, "Red d6": 40}),
        ("Player,STR,DEX,Age", "p{turn},{0},{1},{2}", {"column": "str,dex"}, {"p1": 40, "p2": 40}),
    ],
)
def test_groups_by_label_and_by_column(heading, row, options, groups, tmp_path):
    source = random.Random(1)
    turns = ({"turn": 1 + number % 2, "name": ("Ann", "Bo")[number % 2], "number": number} for number in range(40))
    rows = (row.format(*pool(source, 6, 6), face=chr(0x2680 + source.randrange(6)), **turn) for turn in turns)
    report = audited(tmp_path, lines([heading, *rows]), **options)
    assert {name: group.rolls for name, group in report.groups.items()} == groups


def test_a_tally_of_several_dice_and_a_grid_of_names(tmp_path):
    tally = lines(["Face,Red,Blue", *(f"{face},{100 + face},{90 - face}" for face in range(1, 7))])
    with pytest.raises(RerollError, match="Name the one with the counts"):
        audited(tmp_path, tally)
    assert audited(tmp_path, tally, column="blue").rolls == 519
    pieces = [piece for seed in range(60) for piece in random.Random(seed).sample("IJLOSTZ", 7)]
    assert "bag" in audited(tmp_path, lines(" ".join(pieces[at : at + 30]) for at in range(0, 420, 30))).summary


def test_the_summary_blames_only_what_is_known(tmp_path):
    source, waited, pulls = random.Random(2), 0, []
    for _ in range(2500):
        pulls.append("epic" if waited == 30 else source.choices(["common", "rare", "epic"], [80, 17, 3])[0])
        waited = 0 if pulls[-1] == "epic" else waited + 1
    summary = audited(tmp_path, lines(pulls)).summary
    assert "pity timer" in summary and "unfair" not in summary
    steps = itertools.accumulate(source.randint(1, 7) for _ in range(300))
    assert "never repeats" in audited(tmp_path, lines(str(1 + total % 8) for total in steps)).summary
    rows = []
    for name, doubles in (("Me", 66), ("Bot", 95)):
        gaps = [0] * doubles + [source.randint(1, 5) for _ in range(250 - doubles)]
        source.shuffle(gaps)
        rows += [f"{name},{1 + face},{1 + (face + gap) % 6}" for gap in gaps for face in [source.randrange(6)]]
    assert "others show signs" in audited(tmp_path, lines(["Who,Die 1,Die 2", *rows])).summary


def test_a_heading_does_not_settle_between_a_coin_and_a_result(tmp_path):
    source = random.Random(1)
    rows = (f"{number},{source.choice(['Heads', 'Tails'])},{source.choice('WL')}" for number in range(50))
    with pytest.raises(RerollError, match="Name the one with the rolls"):
        audited(tmp_path, lines(["Match,Coin,Result", *rows]))
