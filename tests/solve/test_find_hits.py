"""The one entry of `solve`: it gives each hit once, even if a kernel proves wrong on the way."""

import reroll
from reroll.progress import Watcher
from reroll.solve import find_hits
from reroll.sweep import Disagreement, Filter, Numbers, Seeding, Sweep, Threads, Tier


def six(rng):
    return rng.irandom(5) == 5


def test_a_restart_gives_no_hit_twice_and_loses_none(monkeypatch):
    confirm, tiers = Sweep.confirm, []

    def wrong_after_one_hit(sweep, *arguments):
        tiers.append(sweep.tier)
        for batch in confirm(sweep, *arguments):
            yield batch
            if batch.hits and sweep.tier > Tier.PYTHON:
                raise Disagreement(sweep.tier, "the verdict")

    monkeypatch.setattr(Sweep, "confirm", wrong_after_one_hit)
    space = Numbers(range(300), Seeding(reroll.engine_class("gm8")).start)
    hits = [hit for batch in find_hits(space, Filter(six), Watcher(), Threads(1)) for hit in batch.hits]
    assert hits == [seed for seed in range(300) if six(reroll.engine("gm8", seed))]
    assert list(dict.fromkeys(tiers)) == [Tier.VECTOR, Tier.GENERAL, Tier.PYTHON]
