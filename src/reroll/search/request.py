"""What a user asks for, as an engine, a filter and the seeds to try: with wishes or without, and with settings.

A *wish* is a line of text that names one of a kit's conditions, and a `Hunt` is a kit with its settings and wishes. A
*setting* is a value for the kit, or for a keyword parameter of one of the user's functions: `keep`, `score` or
`describe`. `ranks` says that the best points are wanted, so that the filter gives a score.

                   with an engine               with a kit
    `want` has     lines of a rolls file        wishes
    `keep` is      rolls, or Python             wishes, or Python
    functions get  the generator                the kit's world, or the seed
    read by        `Request.load`               `Request._with_kit`

Either way the result is one `Filter`, so nothing passed_functions down knows of wishes. Whatever changes a kit's hits
must be in the `identity` that `_with_kit` builds, or a checkpoint would go on with another search's hits.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from reroll import engines
from reroll.engines import EngineLike
from reroll.errors import RerollError, shorten
from reroll.games import registry
from reroll.options import option
from reroll.search.domain import Draws, Where, engine_and_form
from reroll.sweep import (
    Filter,
    FilterLike,
    Grid,
    SharedState,
    Source,
    TextSeeds,
    filter_of,
    of_function,
    only_where,
    open_source,
)
from reroll.wishes import Kit, Text
from reroll.wishes.hunt import Hunt, engine_of, kits_code, settings_of
from reroll.wishes.names import nearest
from reroll.wishes.parameters import REQUIRED, Parameter, by_name, parameters_of, read_values
from reroll.wishes.reading import lines_of

Function = Callable[..., object]


class Loaded(NamedTuple):
    """A request's filter, as it was read once."""

    keep: Filter
    describe: Filter | None
    identity: Sequence[object]  # all that decides the hits, for a checkpoint to know the search by
    hunt: Hunt | None = None


class Request:
    """The arguments of a search, with the engine or kit looked up and `where` filled in from a kit's defaults."""

    def __init__(
        self,
        engine: EngineLike | Kit,
        keep: FilterLike | None,
        where: Where,
        want: Sequence[str] | str = (),
        settings: Mapping[str, object] | None = None,
        among: object = None,
    ) -> None:
        self.keep = keep
        self.want = [want] if isinstance(want, str) else list(want)
        self.settings = settings or {}
        self.kit: Kit | None = None
        self.where = where
        if isinstance(engine, Kit) or (not isinstance(engine, type) and _names_kit(engine)):
            self.kit = registry.kit(engine)
            self.where = _in_kit(self.kit, where, among is not None)
            engine = engine_of(self.kit, self.settings) or "none"
        self.engine, self.form = engine_and_form(engine, self.where)
        self.name = self.kit.name if self.kit else self.engine.name
        if keep is None and not self.want:
            cure = f"`reroll kits {self.name}` lists what you can wish for." if self.kit else "Give one of them."
            raise RerollError(f"There is neither a filter nor {option('want')}. {cure}")

    def load(
        self, ranks: bool, call: str | None, column: str | None, note: Callable[[str], None], **given: Function | None
    ) -> Loaded:
        """Read the filter afresh. `given` may have the functions `score` and `describe`."""
        passed_functions = {name: function for name, function in given.items() if function}
        # The function that a Python file must define.
        needed = "score" if ranks and "score" not in passed_functions else "keep"
        if self.kit:
            if call or column:
                raise RerollError(f"{option('call')} and {option('column')} are for rolls, and not for wishes.")
            return self._with_kit(self.kit, ranks, needed, passed_functions)
        source = self._with_rolls(open_source([] if self.keep is None else self.keep, needed))
        source.functions = with_settings(source.functions | passed_functions, self.settings)
        wanted = filter_of(source, ranks, self.engine, call, column, note, self.form)
        functions = source.functions
        describe = of_function(functions["describe"], self.form) if "describe" in functions else None
        return Loaded(wanted, describe, _deciding(functions, ranks))

    def _with_rolls(self, source: Source) -> Source:
        """The source with the lines of `want` added to its rolls."""
        if not self.want:
            return source
        if source.functions:
            raise RerollError(f"With an engine, {option('want')} is a line of a rolls file, so it cannot join Python.")
        text = "\n".join([*source.text.splitlines(), *self.want])
        return Source({}, text, option("want") if self.keep is None else f"{source.label} with {option('want')}")

    def _with_kit(self, kit: Kit, ranks: bool, needed: str, passed_functions: dict[str, Function]) -> Loaded:
        """Join the wishes, from a file, a list and `want`, with the user's own functions.

        A file must define `needed`.
        """
        if self.keep is None or isinstance(self.keep, list):
            source, listed = Source(), self.keep or []
        else:
            source, listed = open_source(self.keep, needed), []
        # Each wish comes with a prefix for any message about it, which is empty unless it is from a file.
        wishes = [(f"{source.label}, line {number}: ", line) for number, line in lines_of(source.text)]
        wishes += [("", str(text)) for text in [*listed, *self.want]]
        functions = source.functions | passed_functions
        if ranks and "score" not in functions:
            raise RerollError(f"{option('top')} needs a Python file with `score(world)`, beside the wishes.")
        if not (wishes or functions):
            raise RerollError(f"{source.label or 'The list'} has no wish. `reroll kits {kit.name}` lists them.")
        users_parameters = [each for function in functions.values() for each in settable(function)]
        settings = by_name(list(self.settings.items()), [*settings_of(kit), *users_parameters], "setting")
        functions = {name: _with_values(function, settings) for name, function in functions.items()}
        hunt = Hunt(kit, wishes, settings)
        code = [kit.world, *(wish.condition.holds for wish in hunt.wishes), *_deciding(functions, ranks)]
        code += [wish.condition.parts for wish in hunt.wishes]
        # Checkpoints store a digest of this list, so its order and contents must stay as they are for old searches.
        identity = [kit.name, sorted(hunt.settings.items()), [wish.text for wish in hunt.wishes], *code]
        if kit.data:
            with kits_code():
                identity.append(kit.data(hunt.settings))
        shared = SharedState(code)  # it notes the data that this code reaches, so it is made before any of that runs
        wanted = replace(_filter_of(hunt, functions, ranks), shared=shared, spell=kit.spell_seed)
        return Loaded(wanted, _describer(hunt, functions.get("describe")), identity, hunt)


def _names_kit(engine: EngineLike) -> bool:
    """Whether this is a kit's name. A slip such as "minecraf" counts, so that its error lists the kits and not the
    engines.
    """
    if registry.is_kit(engine):
        return True
    if not isinstance(engine, str) or engine.lower() in (*engines.NAMES, "none") or engine.lower().endswith(".py"):
        return False
    near = nearest(engine, [*registry.kit_names(), *engines.all_names()], 1)
    return bool(near) and near[0] in registry.kit_names() and engine.lower() not in engines.all_names()


def _deciding(functions: dict[str, Function], ranks: bool) -> list[Function]:
    """The functions that decide the hits, which `describe` does not."""
    return [functions[name] for name in (("keep", "score") if ranks else ("keep",)) if name in functions]


def _filter_of(hunt: Hunt, functions: dict[str, Function], ranks: bool) -> Filter:
    """The filter for the wishes and the user's `keep` together. With `ranks`, it is the score where those hold."""
    wished = hunt.keep(hunt.parts)
    keep: Function = wished
    if "keep" in functions:
        own = _on_world(hunt, functions["keep"])

        def both(rng: object, seed: object) -> object:
            return wished(rng, seed) and bool(own(rng, seed))

        keep = both
    # A filter that needs no seed can search one seed of each class.
    needs_seed = hunt.kit.engine is None or any(part.of_seed for part in hunt.parts)
    needs_seed = needs_seed or any(map(_takes_seed, _deciding(functions, ranks)))

    def as_filter(function: Function) -> Filter:
        return Filter(function, takes_seed=True) if needs_seed else Filter(lambda rng: function(rng, None))

    if ranks:
        return only_where(as_filter(keep), as_filter(_on_world(hunt, functions["score"])))
    return as_filter(keep)


def _describer(hunt: Hunt, describe: Function | None) -> Filter | None:
    """What is said beside each hit: the user's `describe`, and then the wishes' own remarks."""
    own = describe and _on_world(hunt, describe)
    if not hunt.has_remarks:
        return Filter(own, True) if own else None

    def with_remarks(rng: object, seed: object) -> str | None:
        said = [own(rng, seed) if own else None, *hunt.remarks(rng, seed)]
        return "; ".join(str(each) for each in said if each is not None) or None

    return Filter(with_remarks, True)


def _takes_seed(function: Function) -> bool:
    return list(inspect.signature(function).parameters)[:1] == ["seed"]


def _on_world(hunt: Hunt, function: Function) -> Function:
    """A user's function as one of `rng` and `seed`.

    It is given the kit's world, or the seed if that is its parameter's name.
    """
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise RerollError("With a kit, a function takes one argument: `def keep(world)` or `def keep(seed)`.") from None
    world = hunt.world
    if _takes_seed(function):
        return lambda rng, seed: function(seed)
    return lambda rng, seed: function(world(rng, seed))


def with_settings(functions: dict[str, Function], settings: Mapping[str, object]) -> dict[str, Function]:
    """The functions, with each setting given to those that have a keyword parameter of its name."""
    parameters = [each for function in functions.values() for each in settable(function)] if settings else []
    named = by_name(list(settings.items()), parameters, "setting")
    return {name: _with_values(function, named) for name, function in functions.items()}


def settable(function: Function) -> list[Parameter]:
    """The parameters that a search does not fill: those with a default, and those that take only a keyword."""
    written = inspect.signature(function).parameters
    filled = [name for name in list(written)[1:2] if name == "seed"]  # a second parameter `seed`, even with a default
    return [
        each
        for each in parameters_of(function)
        if each.name not in filled
        and (each.default is not REQUIRED or written[each.name].kind is inspect.Parameter.KEYWORD_ONLY)
    ]


def _with_values(function: Function, settings: Mapping[str, object]) -> Function:
    """The function with the settings that it takes filled in. It refuses a parameter that has no value."""
    written = inspect.signature(function).parameters.values()
    for each in written:
        if each.kind is each.KEYWORD_ONLY and each.default is REQUIRED and each.name not in settings:
            raise RerollError(f"`{each.name}` has no default, so give it a value with {option('set')}.")
    parameters = [each for each in settable(function) if each.name in settings] if settings else []
    return partial(function, **read_values(parameters, settings)) if parameters else function


def _in_kit(kit: Kit, where: Where, is_among_hits: bool) -> Where:
    """What to search, with the kit's defaults filled in."""
    seeds = kit.seeds
    if isinstance(where, Grid):
        raise RerollError(f"A kit searches seeds, so it takes no {option('grid')}. Use the engine none and a filter.")
    if isinstance(where, Draws) and kit.engine is None:
        raise RerollError(f"The kit {kit.name} has no one stream, so it takes no {option('draws')}.")
    if not isinstance(seeds, Text):
        if isinstance(where, TextSeeds):
            raise RerollError(f"The seeds of {kit.name} are numbers. Give {option('seeds')}.")
        return seeds if where is None else where
    if where is None and is_among_hits:  # which may have come from any pattern
        return TextSeeds("?" * seeds.longest, seeds.alphabet, shortest=1)
    if where is None:
        return TextSeeds(seeds.default_pattern, seeds.alphabet)
    if not isinstance(where, TextSeeds):
        raise RerollError(f"The seeds of {kit.name} are text. Give {option('seeds-like')}.")
    if where.alphabet == TextSeeds.alphabet:  # the default, so the user has given none
        where = replace(where, alphabet=seeds.alphabet)
    if seeds.alphabet.isupper():  # then a small letter can only mean its capital
        where = replace(where, pattern=where.pattern.upper(), start=where.start and where.start.upper())
    check_text(kit, seeds, where.pattern, "?")
    for character in where.characters:
        check_text(kit, seeds, character)
    return where


def check_text(kit: Kit, seeds: Text, text: str, also: str = "") -> None:
    """Refuse text that is no seed of the kit. `also` has further characters that it may hold."""
    if not 0 < len(text) <= seeds.longest or set(text) - set(seeds.alphabet + also):
        raise RerollError(
            f'A seed of {kit.name} has 1 to {seeds.longest} of {seeds.alphabet}, which "{shorten(text)}" does not fit.'
        )
