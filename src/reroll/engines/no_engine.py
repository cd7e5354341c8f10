"""The engine `none`, for a search whose filter brings its own generator."""

from reroll.engines.base import Engine


class NoEngine(Engine):
    name = "none"
    has_more_seeds = True

    def seed(self, n: int) -> None:
        pass
