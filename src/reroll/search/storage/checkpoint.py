"""The checkpoint file: which search it belongs to, and how far that has got. docs/search.md gives the format."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reroll import outputs
from reroll.errors import RerollError
from reroll.search.storage.filter_inputs import FilterInputs
from reroll.search.storage.hit_lists import Written

# A release refuses a later VERSION, and ignores keys that it does not know. So raise VERSION only if an earlier release
# would misread the new files. A new key needs a default in `_tally`, as "skipped" has, since old files lack it.
FORMAT, VERSION = "reroll checkpoint", 1
MAX_BYTES = 64 * 2**20  # more than a million listed hits take; a longer file is no checkpoint
# For each part of a search's identity: what to call a checkpoint that differs in it.
_OTHERS = {
    "engine": "another engine",
    "range": "another range",
    "goal": "another goal: a limit, a count, a ranking or a file of hits",
    "filter": "another filter",
    "behaviour": "another filter: it now gives other answers, as from other data or the order of a set",
}


@dataclass
class Tally:
    """A search's whole progress. Points are known by their indexes in its space."""

    done: int = 0  # the points before this one are decided
    count: int = 0  # of the hits among them
    listed: list[int] = field(default_factory=list)  # the indexes of the first hits, or of the best
    is_classes: bool = False  # the points are seed classes
    output: Written | None = None  # how much of the file of hits belongs to these points
    skipped: int = 0  # the points on which the filter raised
    first_skipped: list[int] = field(default_factory=list)  # the indexes of the first of those


class Checkpoint:
    """Loads and saves one search's `Tally`, and refuses a file that belongs to any other search.

    A file that has no "inputs" is from an earlier release, which made the digests in a search's identity differently.
    Such a file is compared with `earlier`, and not with `search`.
    """

    def __init__(
        self,
        path: str | Path,
        search: dict[str, object],  # all that decides the answer, by the names in `_OTHERS`
        earlier: list[dict[str, object]],  # `search` as each earlier release would have written it, the latest first
        inputs: FilterInputs,
        note: Callable[[str], None],
    ) -> None:
        self.path = Path(path)
        self._search, self._earlier = json.loads(json.dumps([search, earlier]))  # as they would come back from the file
        self._inputs, self._note = inputs, note

    def load(self) -> Tally | None:
        """The saved tally, or None if there is no file yet or it is empty. It refuses a file of any other search."""
        try:
            with self.path.open("rb") as file:
                data = file.read(MAX_BYTES)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise RerollError(f"Cannot read {self.path}: {error.strerror}. Check the path.") from None
        try:
            return self._tally(json.loads(data)) if data else None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self.refusal("is not a checkpoint, or is damaged") from None

    def _tally(self, saved: Any) -> Tally:
        """Check the parsed file and return its tally. Damage raises one of the errors that `load` catches."""
        if saved["format"] != FORMAT:
            raise ValueError
        if saved["version"] > VERSION:
            raise self.refusal("comes from a later version of Reroll")
        self._check_search(saved)
        tally = Tally(saved["done"], saved["count"], saved["listed"], saved["classes"])
        tally.output = saved["output"] and Written(**saved["output"])  # None if there is no file of hits
        # "skipped" is the count followed by the first indexes. The key is left out if nothing was skipped.
        tally.skipped, *tally.first_skipped = saved.get("skipped", [0])
        numbers = [tally.done, tally.count, tally.skipped, *tally.listed, *tally.first_skipped]
        if tally.output:
            numbers += [tally.output.size, tally.output.crc]
        if not all(type(number) is int and number >= 0 for number in numbers):
            raise TypeError
        are_all_done = all(index < tally.done for index in tally.listed + tally.first_skipped)
        if not (are_all_done and len(tally.listed) <= tally.count <= tally.done):
            raise ValueError
        return tally

    def _check_search(self, saved: Any) -> None:
        """Refuse a file of another search, or one whose filter has read an input that has changed since.

        If the file lists inputs and none has changed, `self._inputs` takes over that list.
        """
        forms = [self._search] if "inputs" in saved else self._earlier
        if saved["search"] not in forms:
            differing = [name for name, value in forms[0].items() if saved["search"][name] != value]
            raise self.refusal(f"belongs to a search with {_OTHERS[differing[0]]}")
        if "inputs" not in saved:
            self._note(
                f"{self.path} is from an earlier release, which could miss a change of the filter or its data. "
                "If you have made one, start afresh with another file."
            )
        elif changed := self._inputs.resume(saved["inputs"]):  # the name of an input that has changed, if any
            raise self.refusal(f"belongs to a search with another filter: it reads {changed}, which has changed")

    def refusal(self, reason: str) -> RerollError:
        return RerollError(f"{self.path} {reason}. It is left as it is. To start afresh, name another file.")

    def save(self, tally: Tally) -> int:
        """Replace the file atomically, and return its size."""
        saved = {
            "format": FORMAT,
            "version": VERSION,
            "search": self._search,
            "inputs": self._inputs.listed(),
            "done": tally.done,
            "count": tally.count,
            "classes": tally.is_classes,
            "output": tally.output and tally.output._asdict(),
            "listed": tally.listed,
        }
        if tally.skipped:
            saved["skipped"] = [tally.skipped, *tally.first_skipped]
        outputs.write_bytes(self.path, data := json.dumps(saved).encode())
        return len(data)
