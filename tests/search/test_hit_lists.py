"""Reading lists of hits, so that one search can narrow another."""

import pytest
from helpers import answer, loot, plainly

from reroll import RerollError
from reroll.search import TextSeeds, search
from reroll.search.storage.hit_lists import read_hits


def numbers(path):
    return list(map(int, path.read_text().split()))


def test_a_number_in_a_note_of_several_lines_is_no_hit(tmp_path):
    (tmp_path / "hits").write_text('seed,note\n5,"better than\n7,surely"\n9,fine\n')
    assert read_hits(tmp_path / "hits", "seeds", None, print) == [5, 9]


def test_any_text_seed_is_read_back(tmp_path):
    for seeds in (TextSeeds("SEE?", "D-F"), TextSeeds("???", 'a#, "')):
        (path := tmp_path / "hits").unlink(missing_ok=True)
        written = search("gm8", lambda rng, seed: len(seed), seeds, output=path).seeds
        assert read_hits(path, "seeds", seeds, print) == written


def test_one_search_narrows_another(tmp_path):
    first = plainly("gm8", loot, range(-9999, 10**5))
    search("gm8", loot, range(-9999, 10**5), listed=0, output=tmp_path / "hits.txt")
    assert numbers(tmp_path / "hits.txt") == first
    narrowed = answer("search", "gm8", "-", "--among", tmp_path / "hits.txt", given="irandom(3) -> 3")
    assert narrowed["seeds"] == plainly("gm8", lambda rng: rng.irandom(3) == 3, first)
    assert (narrowed["searched"], narrowed["compiled"]) == (len(first), True)


@pytest.mark.parametrize(
    "text",
    [
        "5\n-7\n1000",
        "Good ones\r\n\r\n5 \r\n-7\r\n0x3E8\r\n",
        "5\t9.5\n-7\t3\n1000\t1\n",
        'Note;Seed\n"a";5\nb;-7\n;;\nc;1000\n',
        "5,\n-7,\n1000,\n",
        "[5, -7, 1000]",
        "5  # 2 chests, no boss\n-7\n1000 # best so far\n",
        '{"count": 3, "seeds": [5, -7, 1000]}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lists_as_people_save_them(text, encoding, tmp_path):
    (tmp_path / "hits").write_bytes(text.encode(encoding))
    assert read_hits(tmp_path / "hits", "seeds", None, print) == [5, -7, 1000]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5\n1,234\n", "line 2"),
        ("1,234", "several"),
        ("1.2E+09\n5", "line 1"),
        ("5\nfive", "line 2"),
        ('seed,x\n"1,234",5\n7,5', "line 2"),
        ("", "no hits"),
    ],
)
def test_unclear_lists_are_refused(text, message, tmp_path):
    (tmp_path / "hits").write_text(text)
    with pytest.raises(RerollError, match=message):
        read_hits(tmp_path / "hits", "seeds", None, print)
