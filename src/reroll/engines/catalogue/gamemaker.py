"""GameMaker Studio 2, GameMaker 2022 and later, and LTS, on their native runners."""

from reroll.arithmetic import u32
from reroll.engines.calls.gml import unknown
from reroll.engines.calls.studio import StudioCalls
from reroll.engines.seedings.studio import StudioSeeding
from reroll.errors import NotEstablished


class GameMaker(StudioCalls, StudioSeeding):
    name = "gamemaker"
    title = "GameMaker Studio 2, 2022 and later, LTS (native)"
    evidence = "published values for seed 0; a reimplementation (OpenGM) for other seeds and most calls"
    popularity = 4
    refused = unknown(
        "ds_list_shuffle", "ds_grid_shuffle", "array_shuffle", "array_shuffle_ext", "randomize", "randomise"
    )

    def irandom(self, n: float) -> int:
        return super().irandom(_established(n))

    def irandom_range(self, a: float, b: float) -> int:
        return super().irandom_range(_established(a), _established(b))

    def random_get_seed(self) -> int:
        return u32(super().random_get_seed())


def _established(bound: float) -> float:
    if bound < 0 and bound != int(bound):
        raise NotEstablished(
            "How GameMaker rounds a negative fractional bound is unknown: its manual says down, and Studio 1.4 went "
            "toward zero. Give whole numbers."
        )
    return bound
