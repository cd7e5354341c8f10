"""What the charts of `audit` and `odds` share."""

import io
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from reroll import outputs
from reroll.errors import RerollError

SEEN, CHANCE = "#2f6db5", "#e08a1e"  # blue for what was seen, and orange for what chance gives
_STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


def figure_of(size: tuple[float, float], parts: Sequence[Callable[[Axes], None]], title: str = "") -> Figure:
    """A figure of this size in inches, with a row of charts that `parts` draw."""
    with rc_context(_STYLE):
        figure = Figure(size, layout="constrained")
        if title:
            figure.suptitle(title)
        for draw, axes in zip(parts, figure.subplots(1, len(parts), squeeze=False)[0], strict=True):
            draw(axes)
    return figure


def _encoded(figure: Figure, kind: str, dpi: int) -> bytes:
    with rc_context(_STYLE):
        figure.savefig(data := io.BytesIO(), format=kind, dpi=dpi)
    return data.getvalue()


def svg_of(figure: Figure) -> str:
    """The figure as SVG. Its text stays text, so that a browser draws any script with its own fonts."""
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return _encoded(figure, "svg", 160).decode()


def check_picture_output(path: str | Path, *inputs: str | Path | None) -> None:
    outputs.check_writable(path, *inputs)
    endings = FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}  # that one needs LaTeX
    if Path(path).suffix[1:].lower() not in endings:
        raise RerollError(f"Cannot write a picture as {path}. End the name in .png.")


def save_figure(figure: Figure, path: str | Path) -> None:
    check_picture_output(path)
    outputs.write_bytes(path, _encoded(figure, Path(path).suffix[1:].lower(), 110))
