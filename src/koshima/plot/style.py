"""One look for every plot, legible to colour-blind readers and in grey."""

import contextlib
import functools
import io
import math
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from koshima.errors import InputError
from koshima.files import PICTURE_SUFFIXES, checked_suffix, write_files
from koshima.settings import checked

Arguments = ParamSpec("Arguments")

# Okabe & Ito's palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "osD^vP*X"
DASHES = ("-", "--", "-.", ":")
GREY = "#777777"
MOST_PANELS = 60

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # users' names are text
}


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows it without pyplot."""
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110)
        return picture.getvalue()


@contextlib.contextmanager
def drawing() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a name in another script shows as boxes
        yield


def plain_log_axis(axes: Axes, axis: Axis) -> None:
    """Matplotlib's own labels of a log scale are mathematical markup, which is switched off."""
    axes.set(**{"xscale" if axis is axes.xaxis else "yscale": "log"})
    low, high = axis.get_view_interval()
    # Each holds at least two ticks over its span.
    axis.set_major_locator(
        LogLocator(numticks=5) if high > 100 * low else LogLocator(subs=(1, 2, 5)) if high > 5 * low else MaxNLocator(4)
    )
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def plot(function: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Check a plot's arguments, and draw it in our style."""

    @functools.wraps(function)
    def styled(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with drawing():
            return checked(function)(*args, **kwargs)

    return styled


def panels(count: int, size: tuple[float, float], columns: int = 3, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """`size` is that of one panel, in inches."""
    if count > MOST_PANELS:
        raise InputError(f"The plot would have {count:,} panels, and the limit is {MOST_PANELS}. Plot a part.")
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = _Figure((size[0] * columns + 0.5, size[1] * rows + 0.5), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).ravel())
    for unused, above in zip(axes[count:], axes[count - columns :], strict=False):
        unused.remove()
        above.tick_params(labelbottom=True)
    return figure, axes[:count]


def series_style(at: int, count: int, is_ordered: bool = False) -> dict[str, Any]:
    """Colour is never the only cue."""
    shaded = is_ordered or count > len(COLOURS)
    colour = matplotlib.colormaps["viridis"](0.85 * at / max(count - 1, 1)) if shaded else COLOURS[at]
    return {"color": colour, "linestyle": DASHES[at % len(DASHES)]}


def band(axes: Axes, x: Any, estimates: Any, label: str | None = None, **style: Any) -> None:
    """The line of `estimates["mean"]` within its "lower" and "upper"."""
    axes.fill_between(x, estimates["lower"], estimates["upper"], color=style["color"], alpha=0.18, linewidth=0)
    if len(x) == 1:
        axes.vlines(x, estimates["lower"], estimates["upper"], color=style["color"], alpha=0.5)
    style.setdefault("marker", "o" if len(x) == 1 else "")
    axes.plot(x, estimates["mean"], label=label, **style)


def save_figure(figure: Figure, path: Path) -> None:
    suffix = checked_suffix(path, PICTURE_SUFFIXES)

    def write(file: Any) -> None:
        with drawing():
            figure.savefig(file, format=suffix[1:], dpi=150)

    write_files({path: write})
