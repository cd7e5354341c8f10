"""Whether a filter is solved, staged or sent to a GPU does not hang on how it is worded."""

import ctypes
import itertools
import sys
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass

import pytest
from helpers import Notes, plainly
from plans import Plan

from reroll.compiler.backend.ptx import GpuKernel
from reroll.compiler.ir.node import reachable
from reroll.games import minecraft
from reroll.search import search

WORLDS = range(2**48)
LIBC = ctypes.CDLL("msvcrt" if sys.platform == "win32" else None)


def has_eye(rng):
    return rng.nextFloat() > 0.9


def in_a_list(rng):
    return len([frame for frame in range(12) if has_eye(rng)]) == 12


def in_a_set(rng):
    eyes = set()
    for frame in range(12):
        if has_eye(rng):
            eyes.add(frame)
    return len(eyes) == 12


def in_a_set_backwards(rng):
    return len({frame for frame in range(12, 0, -1) if has_eye(rng)}) == 12


def in_a_try(rng):
    try:
        return all(has_eye(rng) for _ in range(12))
    except ValueError:
        return False


def in_a_dict(rng):
    return all({f"frame {frame}": has_eye(rng) for frame in range(12)}.values())


def in_a_deque(rng):
    eyes = deque()
    for _ in range(12):
        eyes.appendleft(has_eye(rng))
    return False not in eyes


def by_a_counter(rng):
    return Counter("eye" if has_eye(rng) else "none" for _ in range(12))["eye"] == 12


def as_text(rng):
    return "".join("E" if has_eye(rng) else "." for _ in range(12)) == "E" * 12


def by_recursion(rng, left=12):
    return left == 0 or (has_eye(rng) and by_recursion(rng, left - 1))


def by_an_exception(rng):
    with suppress(LookupError):
        for _ in range(12):
            if not has_eye(rng):
                raise LookupError
        return True
    return False


def from_a_kept_generator(rng):
    frames = (has_eye(rng) for _ in itertools.count())
    return all(itertools.islice(frames, 6)) and all(itertools.islice(frames, 6))


@dataclass(frozen=True)
class Eyes:
    count: int

    def __add__(self, other):
        return Eyes(self.count + other.count)


def by_operators(rng):
    return sum((Eyes(int(has_eye(rng))) for _ in range(12)), Eyes(0)) == Eyes(12)


def beside_a_hashed_set(rng):
    seen = set()
    for _ in range(12):
        seen.add(roll := rng.nextFloat())
        if roll <= 0.9:
            return False
    return len(seen) > 3


def before_a_call_of_c(rng):
    return in_a_set(rng) and LIBC.abs(rng.nextInt(10) - 5) < 9


WORDINGS = [in_a_list, in_a_set, in_a_set_backwards, in_a_try, in_a_dict, in_a_deque, as_text, by_recursion]
WORDINGS += [by_an_exception, by_operators, before_a_call_of_c]
WORDINGS += [pytest.param(beside_a_hashed_set, marks=pytest.mark.slow)]


@pytest.mark.parametrize("keep", WORDINGS, ids=lambda keep: keep.__name__)
def test_twelve_eyes_are_solved_staged_and_fit_a_gpu(keep):
    plan = Plan("java", keep, WORLDS)
    assert plan.program.refusal is None
    assert plan.method() == "lattice"
    assert len(reachable(plan.stages()[:1])) in range(1, 40)
    assert ".entry" in GpuKernel([plan.program.verdict]).ptx()


@pytest.mark.parametrize("keep", [by_a_counter, from_a_kept_generator])
def test_what_is_not_solved_yet_stays_in_lanes(keep):
    assert Plan("java", keep, WORLDS).program.refusal is None


@pytest.mark.slow
@pytest.mark.parametrize("keep", [in_a_set, in_a_try])
def test_solving_finds_every_portal(keep):
    result = search("java", keep, WORLDS, listed=0)
    assert (result.count, result.method) == (298, "lattice")


def slimes_in_a_set(rng, world):
    return len({x for x in range(14) if minecraft.is_slime_chunk(world, x, 0)}) == 14


def test_a_kits_functions_are_solved_too():
    assert Plan("java", slimes_in_a_set, WORLDS).method() != "sweep"


def late_call_of_c(rng):
    return rng.nextInt(1000) == 0 and LIBC.abs(rng.nextInt(10) - 5) == 3


def test_only_the_seeds_that_reach_a_call_of_c_go_to_python():
    notes, seeds = Notes(), range(60_000)
    result = search("java", late_call_of_c, seeds, watcher=notes)
    assert result.seeds == plainly("java", late_call_of_c, seeds) != []
    assert result.undecided == len(plainly("java", lambda rng: rng.nextInt(1000) == 0, seeds))
    assert "each seed in turn" not in notes.text


def test_a_docstring_does_not_count_towards_the_size_of_the_code():
    def plain(rng):
        return rng.nextInt(9) == 3

    def explained(rng):
        """Whether the first roll is a 3."""
        return rng.nextInt(9) == 3

    assert Plan("java", explained, WORLDS).blocks.root.size == Plan("java", plain, WORLDS).blocks.root.size
