"""Reading a log of rolls. `catalogue` lists the formats in which people keep one, and chooses among them.

A `Source` is the log's text, with its views as a table (`sheets`), as JSON, or as a tally in words (`listings`). A
format's parser turns that into a `RollLog` (`log`), and `slips` then mends the cells of any format.

- One module a format: `plain`, `runs`, `rows`, `wide`, `drops`, `tallies`, `shots`, `chat` and `exports`.
- For tables: `entries`, `side_by_side` and `workbooks`.
- For chats: `throws`, `totals` and `speakers`.
- For JSON: `walking` and `records`.
- For several formats: `dropped` and `percentiles`.

Every parser keeps one rule: whether a roll is read, and whose it is, must not depend on its result. Otherwise fair dice
would look unfair. To "account for" something is to pass it to `RollLog.leave_out`, so that the user is told of it and
the verdict allows for it. The "stated" dice or values are those that the user gave as options, in the `Layout`.
"""

from reroll.audit.formats.catalogue import FORMATS, read_log
from reroll.audit.formats.log import Layout, RollLog

__all__ = ["FORMATS", "Layout", "RollLog", "read_log"]
