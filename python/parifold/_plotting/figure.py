from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _native
from .._arguments import PathLike, path_bytes, wrong_type
from .._errors import InputError
from .._results import Point, read_results
from .curves import LEVELS, Curve, curves_of, foreign_curves, labels_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

Source = Point | PathLike | Iterable["Source"]

AXIS_NAMES = {
    "ebn0": "$E_b/N_0$ (dB)",
    "esn0": "$E_s/N_0$ (dB)",
    "sigma": r"noise deviation $\sigma$",
    "crossover": "crossover probability",
    "erasure": "erasure probability",
    "snr": "signal-to-noise ratio",
}
# Okabe and Ito's colours, which the colour-blind can tell apart. The markers serve grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "P", "X", "*", "p")
FORMATS = ("png", "pdf", "svg", "eps")
INCHES = (6.4, 4.6)


def plot(
    results: Source,
    path: PathLike | None = None,
    *,
    labels: Sequence[str] | None = None,
    title: str | None = None,
    ber: bool = True,
    shannon: bool = True,
    bound: bool = False,
    others: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw frame and bit error rates, with 95% confidence intervals and Shannon limits.

    Points with the same settings form one curve. A point without errors is drawn as an arrow from
    its upper bound.

    Args:
        results: Points from `simulate`, the path of a result file, or a list of either.
        path: A `.png`, `.pdf`, `.svg` or `.eps` file in which to save the figure.
        labels: A name for each curve, in the order of the curves.
        title: The title of the plot.
        ber: Whether to draw the bit error rates.
        shannon: Whether to draw each code's Shannon limit.
        bound: Whether to draw the least frame error rate that any code of each curve's size can
            have. There is one for BPSK and QPSK without fading, and for flips and erasures.
        others: Other decoders' points, by their labels. Each has rows of a level of noise, a frame
            error rate and perhaps a bit error rate. Or it is a CSV file with columns such as
            `ebn0`, `fer` and `ber`.
        ax: Existing Matplotlib axes on which to draw.

    Returns:
        The Matplotlib figure. If neither `path` nor `ax` is given, pyplot manages the figure, so
        `pyplot.show()` displays it.

    Raises:
        InputError: There are no points, the points use different measures of noise, the labels do
            not match the curves, or the file type is not supported.

    Examples:
        >>> from parifold import simulate
        >>> figure = plot(simulate("wifi:n=648,rate=1/2", ebn0=[1, 1.5, 2], errors=10), "wifi.png")
        >>> figure.axes[0].get_yscale()
        'log'
    """
    if path is not None and Path(path).suffix[1:].lower() not in FORMATS:
        raise InputError(f"{path}: a plot is saved as .{', .'.join(FORMATS)}")
    inputs: list[bytes] = []
    curves = curves_of(point for point in _points_in(results, inputs) if point.frames)
    if not curves:
        raise InputError("there are no points to plot")
    if len(noises := {curve.noise for curve in curves}) > 1:
        raise InputError(f"one plot cannot have points by {' and by '.join(sorted(noises))}")
    if labels is None:
        # Between two dollar signs, Matplotlib would see a formula.
        labels = [label.replace("$", r"\$") for label in labels_of(curves)]
    if isinstance(labels, str) or len(labels) != len(curves):
        raise InputError(f"there are {len(curves)} curves, but the labels are {labels!r}")
    if bound and not any(curve.has_bound() for curve in curves):
        raise InputError("a bound needs a code of 16 bits or more, and no fading or QAM")
    foreign = foreign_curves({} if others is None else others, curves[0].noise, inputs)

    ax = ax or _new_axes(for_pyplot=path is None)
    ax.set_yscale("log")
    styles = (
        {"color": colour, "marker": marker, "markersize": 4.5}
        for colour, marker in zip(cycle(COLOURS), cycle(MARKERS))
    )
    keys, colours = [], []
    for curve, label, style in zip(curves, labels, styles, strict=False):
        _draw_curve(ax, curve.points, ber, **style)
        keys.append(_key(label, **style))
        colours.append(str(style["color"]))
    for (label, rows), style in zip(foreign.items(), styles, strict=False):
        _draw_foreign_curve(ax, rows, ber, **style)
        keys.append(_key(label, **style))
    if ber:
        keys += [_key("frame error rate"), _key("bit error rate", linestyle="--")]
    if shannon:
        keys += _draw_limits(ax, curves, colours)
    if bound:
        keys += _draw_bounds(ax, curves, colours)
    _annotate(ax, curves[0].noise, ber, keys)
    if title:
        ax.set_title(title)
    figure: Any = ax.figure.figure
    if path is not None:
        _save(figure, Path(path), inputs)
    return figure  # type: ignore[no-any-return]


def _points_in(source: Source, files: list[bytes]) -> Iterator[Point]:
    """It adds the files that it reads to `files`."""
    if isinstance(source, Point):
        yield source
    elif isinstance(source, str | os.PathLike):
        files.append(path_bytes("results", source))
        yield from read_results(source)
    elif isinstance(source, Iterable):
        for part in source:
            yield from _points_in(part, files)
    else:
        raise wrong_type("results", "points or result files", source)


def _new_axes(for_pyplot: bool) -> Axes:
    if for_pyplot:
        from matplotlib import pyplot

        return pyplot.figure(figsize=INCHES, layout="constrained").subplots()
    from matplotlib.figure import Figure

    return Figure(figsize=INCHES, layout="constrained").subplots()


def _key(label: str, color: Any = "0.3", linewidth: Any = 1.2, **style: Any) -> Line2D:
    from matplotlib.lines import Line2D

    return Line2D([], [], label=label, color=color, linewidth=linewidth, **style)


def _draw_limits(ax: Axes, curves: list[Curve], colours: list[str]) -> list[Line2D]:
    limits: dict[float, str] = {}
    for curve, colour in zip(curves, colours, strict=True):
        if (limit := curve.shannon_limit()) is not None:
            # One that several curves share has no colour.
            limit = round(limit, 6)
            limits[limit] = "0.3" if limit in limits else colour
    for limit, colour in limits.items():
        ax.axvline(limit, color=colour, linestyle=":", linewidth=1.4)
    return [_key("Shannon limit", linestyle=":", linewidth=1.4)] if limits else []


def _draw_bounds(ax: Axes, curves: list[Curve], colours: list[str]) -> list[Line2D]:
    bounds: dict[tuple[str, ...], tuple[Curve, str]] = {}
    for curve, colour in zip(curves, colours, strict=True):
        if curve.has_bound():
            size = tuple(curve.settings[name] for name in ("k", "sent", "modulation"))
            bounds[size] = curve, "0.3" if size in bounds else colour
    # A bound falls far below the points, and must not stretch the axes.
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    least, most = LEVELS.get(curves[0].noise, LEVELS["esn0"])
    left, right = ax.get_xlim()
    levels = np.linspace(max(left, least), min(right, most), 200)
    for curve, colour in bounds.values():
        rates = [curve.bound_at(level) for level in levels]
        ax.plot(levels, rates, color=colour, linestyle="-.", linewidth=1)
    return [_key("bound for any code of this size", linestyle="-.", linewidth=1)]


def _annotate(ax: Axes, noise: str, ber: bool, keys: list[Line2D]) -> None:
    ax.set_xlabel(AXIS_NAMES[noise])
    ax.set_ylabel("error rate" if ber else "frame error rate")
    ax.set_ylim(top=min(ax.get_ylim()[1], 1.3))
    ax.grid(which="major", color="0.85", linewidth=0.6)
    ax.grid(which="minor", color="0.95", linewidth=0.4)
    ax.set_axisbelow(True)
    ax.legend(handles=keys, fontsize="small", framealpha=0.8, edgecolor="0.8")


def _draw_curve(ax: Axes, points: list[Point], ber: bool, **style: Any) -> None:
    lines: dict[str, Any] = {"linewidth": 1.2, "elinewidth": 0.8, "capsize": 2} | style
    if counted := [point for point in points if point.frame_errors]:
        x, fer, low, high, bits = np.array(
            [(p.value, p.fer, p.fer_low, p.fer_high, p.ber) for p in counted]
        ).T
        reach = np.array([fer - low, high - fer])
        ax.errorbar(x, fer, reach, **lines)
        if ber:
            # Wrong bits come in frames, so their rate is no surer than that of the frames.
            ax.errorbar(
                x, bits, reach * bits / fer, linestyle="--", markerfacecolor="white", **lines
            )
    if clean := [point for point in points if not point.frame_errors]:
        x, bound = np.array([(point.value, point.fer_high) for point in clean]).T
        lines["marker"] = "_"
        ax.errorbar(x, bound, bound / 2, uplims=True, linestyle="none", **lines)


def _draw_foreign_curve(ax: Axes, rows: Any, ber: bool, **style: Any) -> None:
    rates = np.ma.masked_equal(rows, 0)
    ax.plot(rows[:, 0], rates[:, 1], linewidth=1.2, **style)
    if ber and rows.shape[1] == 3:
        ax.plot(rows[:, 0], rates[:, 2], "--", linewidth=1.2, markerfacecolor="white", **style)


def _save(figure: Figure, path: Path, inputs: list[bytes]) -> None:
    import matplotlib

    content = io.BytesIO()
    # Publishers refuse the default, Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
        figure.savefig(content, format=path.suffix[1:].lower(), dpi=200)
    _native.write_file(path_bytes("path", path), content.getvalue(), inputs)
