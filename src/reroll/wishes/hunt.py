"""Joining a kit, its settings and some wishes into one filter that compiles.

A `Hunt` reads and checks the wishes, asks each for its parts, and puts all the parts in a good order. `Hunt.keep` then
makes the filter. The filter is built from closures over fixed functions, because that is what the compiler can follow.

A *world* is what a kit makes from a seed, and what its conditions look at. A *part* is one test of a world or, with
`of_seed`, of the bare seed (see `kit.Part`). A wish holds where all of its parts do, so a cheap part that rules out
most seeds can go before a slow one that decides.
"""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, TypeVar

from reroll import engines
from reroll.engines import EngineLike
from reroll.errors import RerollError
from reroll.files import describe_failure
from reroll.wishes.kit import Impossible, Kit, Part, Settings, Text, Wish
from reroll.wishes.ordering import Trial, ordered
from reroll.wishes.parameters import Parameter, parameters_of, read_values
from reroll.wishes.reading import read_wish

MAX_WISHES = 64  # each wish adds to the time for ordering and compiling, so their number is bounded
TRIALS = 200  # the parts of wishes are measured on at most this many seeds

Subject = TypeVar("Subject")
Test = Callable[[Any], object]  # of a seed or a world, whose types are the kit's own


def settings_of(kit: Kit) -> list[Parameter]:
    """List a kit's settings: the parameters of its world, and `version` if it has an engine for each version."""
    own = parameters_of(kit.world) if kit.world else []
    if isinstance(kit.engine, Mapping) and all(each.name != "version" for each in own):
        return [Parameter("version", str, next(iter(kit.engine)), tuple(kit.engine)), *own]
    return own


def engine_of(kit: Kit, settings: Mapping[str, object]) -> EngineLike | None:
    """Return the kit's engine for these settings, or None if the kit has no engine."""
    if not isinstance(kit.engine, Mapping):
        return kit.engine
    version = next(each for each in settings_of(kit) if each.name == "version")
    given = {name.lower(): value for name, value in settings.items()}
    return kit.engine[read_values([version], given)["version"]]


@contextmanager
def kits_code() -> Iterator[None]:
    """Turn an exception in a kit's code into a message with its line, since the kit may be the user's own."""
    try:
        yield
    except RerollError:
        raise
    except Exception as error:
        raise RerollError(describe_failure(error)) from error


class Hunt:
    """A kit with its settings and some wishes, all read and checked."""

    def __init__(self, kit: Kit, wishes: Sequence[tuple[str, str]] = (), settings: Mapping[str, object] = {}) -> None:
        """Each wish is a pair of its place, such as "wishes.txt, line 3: " or "", and its text.

        Settings that the kit does not have are ignored.
        """
        if len(wishes) > MAX_WISHES:
            raise RerollError(f"A search takes at most {MAX_WISHES} wishes.")
        self.kit = kit
        with kits_code():
            self.settings: Settings = read_values(settings_of(kit), settings)
            self.engine = engine_of(kit, self.settings)
            self._check([])  # the settings alone, so that a bad one is not blamed on a wish
            read = [read_wish(text, kit, self.settings, place) for place, text in wishes]
            # Repeats are dropped and the rest sorted, so that the order of typing changes nothing.
            self.wishes: list[Wish] = sorted({wish.text: wish for wish in read}.values(), key=lambda wish: wish.text)
            self._check(self.wishes)

    def _check(self, wishes: Sequence[Wish]) -> None:
        try:
            if self.kit.check:
                self.kit.check(self.settings, wishes)
        except Impossible as reason:
            raise Impossible(f"No seed can grant all of these wishes: {reason}.") from None

    @cached_property
    def world(self) -> Callable[[Any, object], Any]:
        """A function of a generator and its seed, which makes what the conditions look at."""
        make: Test = _itself
        if self.kit.world:
            taken = {each.name: self.settings[each.name] for each in parameters_of(self.kit.world)}
            make = partial(self.kit.world, **taken)
        if self.kit.engine is None:
            return lambda rng, seed: make(seed)
        return lambda rng, seed: make(rng.copy())

    def world_of(self, seed: Any) -> object:
        return self.world(self.engine and engines.engine(self.engine, seed), seed)

    @cached_property
    def plain_parts(self) -> list[Part]:
        """A part for each wish, which calls its condition with no short cut. The tests compare `parts` with these."""
        return [self._whole(wish) for wish in self.wishes]

    @cached_property
    def parts(self) -> list[Part]:
        """The fast way to test all the wishes, as parts in the order in which to test them."""
        with kits_code():
            each = [self._parts_of(wish) for wish in self.wishes]
        return ordered(each, self._trials())

    def _parts_of(self, wish: Wish) -> Sequence[Part]:
        faster = wish.condition.parts
        return faster(self.settings, **wish.values) if faster else [self._whole(wish)]

    def _whole(self, wish: Wish) -> Part:
        """Make a part that tests the whole wish by calling its condition."""
        holds = partial(wish.condition.holds, **wish.values)
        if self._shares_generator:
            return Part(lambda rng: holds(rng.copy()))
        return Part(holds)

    @property
    def _shares_generator(self) -> bool:
        """Whether the world is the generator itself. Then each condition needs a copy, since drawing changes it."""
        return self.engine is not None and self.kit.world is None

    def _trials(self) -> list[Trial]:
        """Pick the seeds on which parts are measured. They are the same in every run, and so is the parts' order."""
        rng, seeds = random.Random(0), self.kit.seeds
        if isinstance(seeds, Text):
            sample: list[int | str] = ["".join(rng.choices(seeds.alphabet, k=seeds.longest)) for _ in range(TRIALS)]
        else:
            seeds = seeds or (engines.engine_class(self.engine).seeds if self.engine else range(2**31))
            sample = [rng.randrange(seeds.start, seeds.stop, seeds.step) for _ in range(TRIALS)]
        return [(seed, partial(self.world_of, seed)) for seed in sample]

    def keep(self, parts: Sequence[Part]) -> Callable[[object, object], bool]:
        """Make a filter of a generator and its seed, which holds where all the parts do.

        The leading parts that need only the seed are tested before the world is made.
        """
        leading = next((place for place, part in enumerate(parts) if not part.of_seed), len(parts))
        early = _all_of([part.holds for part in parts[:leading]])
        if leading == len(parts):
            return lambda rng, seed: bool(early(seed))
        world = self.world
        late = _all_of([_on_either(part) for part in parts[leading:]])
        return lambda rng, seed: bool(early(seed) and late((seed, world(rng, seed))))

    @property
    def has_remarks(self) -> bool:
        return any(wish.condition.remark for wish in self.wishes)

    def remarks(self, rng: object, seed: object) -> list[str]:
        """Return what the wishes' conditions have to say beside this hit, without repeats."""
        world = self.world(rng, seed)
        said = (
            wish.condition.remark(world.copy() if self._shares_generator else world, **wish.values)
            for wish in self.wishes
            if wish.condition.remark
        )
        return list(dict.fromkeys(filter(None, said)))


def _itself(source: Subject) -> Subject:
    return source


def _on_either(part: Part) -> Test:
    """Turn a part into a test of a (seed, world) pair, which looks at whichever of the two the part needs."""
    holds = part.holds
    return (lambda pair: holds(pair[0])) if part.of_seed else (lambda pair: holds(pair[1]))


def _all_of(tests: Sequence[Test]) -> Test:
    """Join tests with `and`. They nest as a tree, since a loop would hide from the compiler which function it calls."""
    if len(tests) <= 1:
        return tests[0] if tests else lambda subject: True
    middle = len(tests) // 2
    first, second = _all_of(tests[:middle]), _all_of(tests[middle:])
    return lambda subject: bool(first(subject)) and bool(second(subject))
