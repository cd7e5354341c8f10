"""Keeping a search's tally, and its copies on the disk: the file of hits and the checkpoint."""

import time
from dataclasses import replace
from pathlib import Path

from reroll.search.storage.checkpoint import Checkpoint, Tally
from reroll.search.storage.hit_lists import Hit, HitsFile

BYTES_A_SECOND = 250_000  # a larger checkpoint is written less often, to spare the disk


class ProgressStore:
    """Holds the tally and the hits that are not yet written, and saves both about once a second.

    Ctrl-C must never leave them half changed, since they are saved afterwards. CPython raises KeyboardInterrupt only at
    calls and backward jumps. So each change, here and in the goals, computes its new values first, and then assigns
    them in straight-line code.
    """

    def __init__(self, checkpoint: Checkpoint | None, output: str | Path | None) -> None:
        self.checkpoint, self._due = checkpoint, 0.0
        self.tally = (checkpoint and checkpoint.load()) or Tally()
        self.unwritten: list[Hit] = []
        self._output = None if output is None else HitsFile(output, self.tally.output)

    @property
    def has_output(self) -> bool:
        return self._output is not None

    def begin(self, is_classes: bool, size: int, is_afresh: bool = False) -> None:
        """Start a run over `size` points. This may replace `tally`, so keep no reference to the old one.

        Saved progress is discarded with `is_afresh`, or if the search has switched between seed classes and single
        seeds.
        """
        if is_afresh or is_classes != self.tally.is_classes:
            self.tally, self.unwritten = Tally(is_classes=is_classes), []
            if self._output:
                self._output.written = self._output.written._replace(size=0, crc=0)
                self._save_checkpoint()  # before the file is cut
        if self.checkpoint and self.tally.done > size:
            raise self.checkpoint.refusal("is damaged")
        self.save()

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        """Write the new hits, and then the checkpoint, so that it never counts a hit that is not on the disk."""
        started = time.monotonic()
        if self._output:
            self._output.written, self.unwritten = self._output.append(self.unwritten), []
        self._due = started + max(1, self._save_checkpoint() / BYTES_A_SECOND)

    def _save_checkpoint(self) -> int:
        """Write the checkpoint, if there is one, and return its size in bytes."""
        if self.checkpoint is None:
            return 0
        return self.checkpoint.save(replace(self.tally, output=self._output.written if self._output else None))

    def write_ranking(self, hits: list[Hit]) -> None:
        """Write the best hits. The checkpoint does not count them as written, since a resumed search replaces them."""
        if self._output:
            self._output.append(hits)

    def close(self) -> None:
        if self._output:
            self._output.close()
