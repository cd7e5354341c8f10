"""The workbench in the browser: a local server that calls the library for the page in `page/`, which is served as it
is.

The page posts a JSON object to `api/NAME`, which `form` reads. Short work is a *task* (`tasks` lists them, and `jobs`
runs them), which ends when its request does. A search, odds and an audit are *kept jobs* (`kept_jobs`), which outlive
the page and the server.
"""

from reroll.ui.server import Workbench

__all__ = ["Workbench"]
