"""The rolls file: its language, the ways people save it, and bad input."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reroll
from reroll import RerollError, files, rolls
from reroll.engines import engine_class
from reroll.rolls.terms import evaluate

pytestmark = pytest.mark.quick


def load(text, call=None, engine="gm8", column=None):
    return rolls.load(text, "f.txt", [engine_class(engine)], call, column)[0][0]


def allows(line, value):
    return load(line).steps[0].allowed.admits(value)


def meaning(text, **options):
    return [(roll.written.lower().replace(" ", ""), roll.allowed) for roll in load(text, **options).rolls()]


@pytest.mark.parametrize(
    ("line", "inside", "outside"),
    [
        ("irandom(5) -> 3", [3], [2, 4]),
        ("irandom(5) = 3", [3], [2]),
        ("irandom(99) => $1F", [31], [30]),
        ("irandom(99) -> 0x1f", [31], [32]),
        ("random(100) -> 76.98", [76.975, 76.9899], [76.9749, 76.99]),
        ("random(100) -> 76.980", [76.9795, 76.9809], [76.9794, 76.981]),
        ("random(-100) -> -76.98", [-76.975, -76.9899], [-76.9749, -76.99]),
        ("random_range(-1, 1) -> 0.0", [-0.099, 0.099], [0.1, -0.1]),
        ("random(1) -> 1.5e-3", [0.00145, 0.00159], [0.0016]),
        ("irandom(99) -> 90..99", [90, 99], [89]),
        ("irandom_range(-9, 9) -> -5..-2", [-5, -2], [-1]),
        ("irandom(9) -> < 5", [4], [5]),
        ("random(100) -> >= 90", [90.0], [89.99999999999999]),
        ("irandom(5) -> not 3", [2, 4], [3]),
        ("irandom(5) -> 1 or 4", [1, 4], [2]),
        ("irandom(5) -> NOT 1 OR 4..5", [0, 3], [1, 5]),
        ('choose("axe", "bow") -> "bow"', ["bow"], ["axe"]),
        ("choose('axe', 'bow # 2') -> AXE  # case does not matter", ["axe"], ["bow # 2"]),
        ("choose(0.5, 1, 1.5) -> 1", [1], [0.5, 1.5]),
        ("irandom(99) >= 90", [True], [False]),
        ("12. var damage = irandom(9); -> 3", [3], [2]),
        ("random(1) < 0.3 -> true", [True], [False]),
        ("ds_list_shuffle([1, 2, 3]) -> [3, 1, 2]", [[3, 1, 2]], [[1, 2, 3]]),
    ],
)
def test_results(line, inside, outside):
    assert [bool(allows(line, value)) for value in inside + outside] == [True] * len(inside) + [False] * len(outside)


@pytest.mark.parametrize(
    ("formula", "expected"),  # on gm8 with seed 152, random(100) is 76.975... and irandom(99) is 76
    [
        ("floor(random(6)) + 1", 5),
        ("2 + 3 * irandom(99)", 230),
        ("-irandom(99) mod 10", -6),
        ("-irandom(99) % 10", -6),
        ("irandom(99) div 10", 7),
        ("mod(irandom(99), 7)", 6),
        ("round(irandom(99) / 8)", 10),
        ("round(irandom(99) / 8 - 1)", 8),
        ("int(-random(100))", -76),
        ("flr(-random(100))", -77),
        ("max(ceil(random(100)), 3)", 77),
        ("irandom(99) >> 2 & 7", 3),
        ("(irandom(99) ^ $FF) == 179", True),
        ("random(100) & 1", 1),  # Game Maker 8 rounds
    ],
)
def test_formulas_mean_what_they_do_in_gml(formula, expected):
    assert evaluate(rolls.bind_formula(formula, engine_class("gm8")), reroll.engine("gm8", 152)) == expected


CLEAN = "irandom_range(1, 6) -> 3\nirandom_range(1, 6) -> 5\nrandom(100) -> 76.98\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n  \n"),
        CLEAN.replace("\n", ";\n"),
        CLEAN.replace("\n", ",,\n,,\n"),
        CLEAN.upper(),
        CLEAN.replace(" ", ""),
        CLEAN.replace("(", " ( ").replace(" ", "\u00a0"),
        CLEAN.replace("->", "\u2192"),
        CLEAN.replace(" -> ", "\t"),
        "My rolls (level 2), 2026-01-05\n=====\n" + CLEAN,
        "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
        'call,result\n"irandom_range(1, 6)",3\n"irandom_range(1, 6)",5\nrandom(100),76.98\n',
        'call;result\n"irandom_range(1, 6)";"3"\nirandom_range(1, 6);5\nrandom(100);76.98\n',
    ],
)
def test_a_file_as_people_type_it(text):
    assert meaning(text) == meaning(CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "f.txt").write_bytes(("# d\u00e9s du niveau 1\n" + CLEAN).replace("\n", "\r\n").encode(encoding))
    assert meaning(files.read_text(tmp_path / "f.txt")) == meaning(CLEAN)


@pytest.mark.parametrize(
    "text",
    [
        "3 5 0 2 2",
        "3,5,0,2,2",
        "3, 5, 0;\n2\t2,\n",
        "Dice from 2 January\n\nRoll\n3\n5\n0\n2\n2\n",
        "irandom(5)\n3\n5\n0\n2\n2",
        '"Roll"\n"3"\n"5"\n"0"\n"2"\n"2"\n',
        "Turn,Roll\n1,3\n2,5\n3,0\n4,2\n5,2\n",
        "Log\nTime;Roll;Note\n10:01;3;\n10:02;5;ouch\n;;\n10:03;0;\n10:04;2;\n10:05;2;\n",
        "\tRoll\n\t3\n\t5\n\t0\n\t2\n\t2\n",
        "[3, 5, 0,\n 2, 2]",
        "3.0 5.0 0.0 2.0 2.0",
    ],
)
def test_bare_results(text):
    steps = load(text, call="irandom(5)").steps
    assert [[face for face in range(6) if step.allowed.admits(face)] for step in steps] == [[3], [5], [0], [2], [2]]


def test_a_column_can_be_named():
    text = "Mine,Theirs\n3,1\n5,1\n"
    with pytest.raises(RerollError, match='1 "Mine", 2 "Theirs"'):
        load(text, call="irandom(5)")
    assert meaning(text, call="irandom(5)", column="mine") == meaning("3 5", call="irandom(5)")


@pytest.mark.parametrize(
    ("text", "call", "message"),
    [
        ("random(100) -> 76,98", None, "line 1: .*decimal"),
        ("Value\n76,98\n12,34", "random(100)", "line 2: .*decimal"),
        ("1,234\n2,345", "irandom(9999)", "thousands"),
        ("irandom(5) -> 1\n\nirandom(5) -> 6", None, "line 3: .*never.* 0 to 5"),
        ("2 * irandom(5) -> 3", None, "never"),
        ("irandom(5) -> 2.5", None, "never"),
        ('choose("a", "b") -> "c"', None, "never"),
        ("ds_list_shuffle([1, 2]) -> [1, 1]", None, "never"),
        ("1 2\n3 9", "irandom(5)", "line 2: .*never"),
        ("Roll\n1\n#N/A\n3", "irandom(5)", "line 3: .*spreadsheet"),
        ("Value\nNaN\n1.5", "random(5)", "line 2"),
        ("7O\n12", "irandom(99)", "line 1"),
        ("1,2,,3", "irandom(5)", "empty"),
        ("irandom(99) -> 10-20", None, "10..20"),
        ("1 2\n3 4x", "irandom(5)", "line 2"),
        ("irandon(5) -> 1", None, "Did you mean irandom"),
        ("irandom(1, 6) -> 1", None, r"irandom\(n\)"),
        ("irandom(5 -> 1", None, "line 1: Expected"),
        ("irandom(5) -> 1\nthe boss came", None, "line 2"),
        ("irandom(irandom(5)) -> 3", None, "argument"),
        ("irandom(5) & 1 == 1 -> 1", None, "parentheses"),
        ("irandom(5) / 0 -> 1", None, "zero"),
        ("-irandom(99) div 10 -> -7", None, "unknown"),
        ("irandom(2.5) -> 1", None, "unknown"),
        ("ds_grid_shuffle(1)", None, "unknown"),
        ("3 1 4", None, "`call`"),
        ("# nothing\n", None, "no rolls"),
        ("__import__('os').system('x') -> 1", None, "line 1"),
        ("(" * 5000 + "irandom(5)" + ")" * 5000 + " -> 1", None, "limit of 24"),
        ("irandom(5)" + " + 1" * 5000 + " -> 1", None, "limit of 24"),
        ("irandom(5) << 999999999999 -> 1", None, "shift"),
        ("random(1) -> 1e999999999", None, "limit"),
        ("1 " * 100_001, "irandom(5)", "limit of 100,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_named(text, call, message):
    with pytest.raises(RerollError, match=message):
        load(text, call)


def test_a_huge_or_binary_file_is_refused(tmp_path):
    for data, message in ((b"1" * (files.MAX_FILE_BYTES + 1), "limit"), (bytes(range(256)) * 9, "not a text")):
        (tmp_path / "f").write_bytes(data)
        with pytest.raises(RerollError, match=message):
            files.read_text(tmp_path / "f")


PIECES = [
    *"irandom( random( choose( irandom_range( ds_list_shuffle([ random_set_seed( randomize( floor( min( skip".split(),
    *"( ) ) ) [ ] , , -> -> = .. ? not or < >= + - * / % mod div & ^ << ~ ; # \" ' \\ 0 1 5 -3 2.5 1e99 $F a".split(),
    *(" ", " ", "\n", "\t", "\0", '"x"', "9" * 90, "\u00b2", "\u0663"),
]
NUMBER = st.sampled_from(["0", "1", "-1", "6", "2.5", "-0.5", "1e99", "1e-99", "9" * 90, '"x"', "[1]", "[]", "true"])
CALL = st.builds(
    "{}({})".format, st.sampled_from([*engine_class("gms1").calls()]), st.lists(NUMBER, max_size=3).map(", ".join)
)
FORMULA = st.recursive(
    CALL,
    lambda inner: (
        st.builds(
            "({} {} {})".format,
            inner,
            st.sampled_from(["+", "-", "*", "/", "%", "div", "&", ">>", "<<", "<", "=="]),
            NUMBER,
        )
        | st.builds("({2} {1} {0})".format, inner, st.sampled_from(["-", "/", "%", "div", "<<", "=="]), NUMBER)
        | st.builds("{}({})".format, st.sampled_from(["floor", "round", "abs", "-", "~"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=settings().max_examples * 8)
@given(
    st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
    | st.text(max_size=30)
    | st.builds("{} -> {}{}".format, FORMULA, st.sampled_from(["", "not ", "< ", "0.."]), NUMBER),
    st.sampled_from([None, None, "irandom(5)", "random(9)", "choose('a', 'x')"]),
    st.sampled_from(["gm8", "gms1", "gamemaker-html5"]),
)
@pytest.mark.slow
def test_any_text_is_read_or_refused_cleanly(text, call, engine):
    with contextlib.suppress(RerollError):
        assert load(text, call, engine).steps
