"""`show`: what one seed gives in a kit's game."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from reroll.engines.numerals import integer
from reroll.errors import RerollError, shorten
from reroll.games import registry
from reroll.kinds import checks_kinds
from reroll.search.request import check_text
from reroll.search.tabulating import tabulate
from reroll.wishes import Kit, Text
from reroll.wishes.hunt import Hunt, kits_code, settings_of
from reroll.wishes.listing import SHOWN_ARGUMENTS, show_settings_of
from reroll.wishes.parameters import by_name, parameters_of, read_values

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Shown(NamedTuple):
    kit: str
    seed: object  # as the game spells it
    settings: Mapping[str, Any]
    contents: Any  # text, or dicts and lists of plain values
    picture: Any  # rows of RGB bytes, if it was asked for


@checks_kinds
def show(
    kit: registry.KitLike,
    seed: int | str,
    settings: Mapping[str, Any] | None = None,
    *,
    picture: bool = False,
    coarseness: int = 1,
) -> Shown:
    """What the seed gives. It may be text as a player types it.

    With a `coarseness` of n, the picture's tables are made from every nth point each way, which is quicker.
    """
    found = registry.kit(kit)
    if picture and not found.picture:
        raise RerollError(f"The kit {found.name} has no picture of a seed.")
    if not (found.show or picture):
        raise RerollError(f"The kit {found.name} has no `show`.")
    given = by_name(list((settings or {}).items()), [*settings_of(found), *show_settings_of(found)], "setting")
    hunt, read = Hunt(found, (), given), _seed_of(found, seed)

    def run(hook: Callable[..., object]) -> object:
        """Call one of the kit's functions, with whichever of these arguments it names, and with its own settings."""
        offered: dict[str, Callable[[], object]] = {
            "world": lambda: hunt.world_of(read),
            "seed": lambda: read,
            "settings": lambda: hunt.settings,
            "tabulate": lambda: partial(_tabulate, coarseness),
        }
        asked = {name: offered[name]() for name in inspect.signature(hook).parameters if name in offered}
        return hook(**asked, **read_values(parameters_of(hook, SHOWN_ARGUMENTS), given, hunt.settings))

    with kits_code():
        spelled = found.spell_seed(read) if found.spell_seed else read
        contents = run(found.show) if found.show else None
        pixels = _as_pixels(run(found.picture)) if picture and found.picture else None
    return Shown(found.name, spelled, hunt.settings, contents, pixels)


def _as_pixels(rows: object) -> "NDArray[np.uint8]":
    import numpy as np

    pixels = np.asarray(rows, np.uint8)
    if pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise RerollError("A kit's `picture` must give rows of pixels, each with its red, green and blue.")
    return pixels


def _tabulate(coarseness: int, function: Callable[[int, int], int], xs: range, zs: range, **options: Any) -> object:
    """As `tabulate`, but it works out only one point in `coarseness` each way, and repeats that."""
    values = tabulate(function, xs[::coarseness], zs[::coarseness], **options)
    return values.repeat(coarseness, 0).repeat(coarseness, 1)[: len(zs), : len(xs)]


def _seed_of(kit: Kit, given: int | str) -> Any:
    """Read a seed as the kit does, and refuse one that it does not have."""
    try:
        seed = kit.read_seed(given) if kit.read_seed and isinstance(given, str) else given
    except ValueError as error:
        raise RerollError(f'"{shorten(str(given))}" is no seed of {kit.name}: {error}.') from None
    if isinstance(kit.seeds, Text):
        check_text(kit, kit.seeds, str(seed))
        return str(seed)
    number = integer(seed, "The seed") if isinstance(seed, str) else seed
    if kit.seeds is not None and not kit.read_seed and not kit.seeds[0] <= number <= kit.seeds[-1]:
        raise RerollError(f"The seeds of {kit.name} are {kit.seeds[0]}..{kit.seeds[-1]}.")
    return number
