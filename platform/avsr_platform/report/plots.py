"""Plots, as the plain JSON that plotly.js takes. What they all share is in `report.js`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from avsr.scoring.errors import Pair
from avsr_platform.report.entries import Entry, Point, axes, by_settings, fits, values_of
from avsr_platform.report.layout import View
from avsr_platform.report.parts import Figure
from avsr_platform.report.tables import origin_of
from avsr_platform.report.wording import called, counted, heading, measured, phrase, phrases, shown, span

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6f4e9c", "#555555")
"""After Okabe and Ito, for colour-blind readers."""
FAINT = "66"
LOGARITHMIC = 100
"""Positive values that span this ratio get a logarithmic axis."""
PUBLISHED = "diamond-open"
NO_WORD = "(none)"


def plot(entries: Sequence[Entry], view: View, *, lines: str | None = None) -> Figure | None:
    """A measure against `view.x`: on held-out data where x was searched, and on the test split otherwise.

    Each entry has a line, or one for each value of the searched setting `lines`. One without x is a level line.
    """
    x = view.x or ""
    heldout = any(x in entry.searched for entry in entries)
    points = {entry: entry.trials if heldout else [entry] for entry in entries}
    xs = values_of([point for own in points.values() for point in own], x)
    if not xs:
        return None
    split = [view.panels] if view.panels and values_of(entries, view.panels) else []
    keys = [*axes(entries, split if heldout else [*split, x]), *filter(None, [lines])]
    across = _Across(x, xs, values_of([entry for entry in entries if entry.settings["weights"]], "train"))
    measure = measured("Held-out" if heldout else "Test", view.value)
    colours: dict[str, str] = {}
    panels: list[dict[str, Any]] = []
    for value in values_of(entries, split[0]) if split else [None]:
        shown_here = [entry for entry in entries if fits(entry, dict.fromkeys(split, value))]
        traces: list[dict[str, Any]] = []
        for line in by_settings([point for entry in shown_here for point in points[entry]], keys).values():
            name = phrases(line[0].settings, keys) or phrases(line[0].settings, _identity(line[0]))
            colour = colours.setdefault(name, COLOURS[len(colours) % len(COLOURS)])
            cells = {point.settings["cell"] for point in line}
            published = [entry for entry in shown_here if entry.settings["cell"] in cells and not lines]
            for trace in _traces(line, published, across, view.value, heldout):
                traces.append({"name": _text(name), "legendgroup": name, "marker": {}, "line": {}} | trace)
                traces[-1]["marker"]["color"] = traces[-1]["line"]["color"] = colour
                traces[-1].get("error_y", {})["color"] = colour + FAINT
        label = "trained on " * (split == ["train"]) + phrase(split[0], value) if split else ""
        layout = {"title": {"text": _text(label)}, "xaxis": across.axis, "yaxis": {"title": {"text": measure}}}
        panels.append({"data": traces, "layout": layout | {"scattermode": "overlay" if across.ordered else "group"}})
    drawn = [trace for panel in panels for trace in panel["data"]]
    diamonds = any(trace["marker"].get("symbol") == PUBLISHED for trace in drawn)
    if len(panels) > 1:
        reach = _reach(drawn)
        for panel in panels:
            panel["layout"]["yaxis"]["range"] = reach
    against = " and ".join(called(key) for key in (x, lines) if key)
    title = view.title or f"{measure.partition(',')[0]} against {against}"
    return Figure(title, panels, _caption(entries, view, heldout, lines, diamonds=diamonds), origin_of(entries))


def dot_plot(names: Sequence[str], points: Sequence[Point]) -> dict[str, Any]:
    """A WER with its interval for each name."""
    trace = {
        "x": [round(point.wer, 2) for point in points],
        "y": list(range(len(points))),
        "text": [_hover(name, point, "wer") for name, point in zip(names, points, strict=True)],
        "customdata": [point.link for point in points],
        "error_x": _bars(points, "wer"),
        "mode": "markers",
        "marker": {"color": COLOURS[0], "size": 9},
    }
    ticks = {"tickvals": trace["y"], "ticktext": [*map(_text, names)], "range": [len(names) - 0.5, -0.5]}
    xaxis = {"title": {"text": "Test WER, %"}, "rangemode": "tozero"}
    return {"data": [trace], "layout": {"xaxis": xaxis, "yaxis": ticks, "height": 130 + 26 * len(names)}}


def heat_map(confusions: Counter[Pair]) -> dict[str, Any]:
    words = [*sorted({word for pair in confusions for word in pair if word}), None]
    names = [_text(word or NO_WORD) for word in words]
    trace = {
        "type": "heatmap",
        "x": names,
        "y": names,
        "z": [[confusions[said, heard] or None for heard in words] for said in words],
        "zmin": 0,
        "zmax": max(confusions.values()),
        "texttemplate": "%{z}",
        "showscale": False,
        "colorscale": [[0, "#e3f0f9"], [1, "#003f66"]],
        "hovertemplate": "%{y} → %{x}: %{z}<extra></extra>",
        "hoverongaps": False,
    }
    axis = {"type": "category", "dtick": 1}
    layout = {
        "xaxis": axis | {"title": {"text": "Recognised"}},
        "yaxis": axis | {"title": {"text": "Said"}, "autorange": "reversed"},
        "height": 260 + 13 * len(words),
    }
    return {"data": [trace], "layout": layout}


class _Across:
    """The x axis: where each value of a setting lies on it."""

    def __init__(self, key: str, values: Sequence[Any], fused: Sequence[str]) -> None:
        self.key = key
        self.ordered = True
        self.axis: dict[str, Any] = {"title": {"text": heading(key)}}
        self.places: dict[Any, Any] = {value: value for value in values}
        if key == "weights" and all(value.count(",") == 1 for value in values):
            self.places = {value: float(value.partition(",")[0]) for value in values}
            first = {label.partition("&")[0] for label in fused}
            self.axis = {"title": {"text": _text(f"Weight of {first.pop()}") if len(first) == 1 else heading("weight")}}
        elif any(isinstance(value, str | bool) for value in values):
            self.ordered = key == "snr_db"
            self.places = {value: _text(shown(key, value)) for value in values}
            self.axis |= {"type": "category", "categoryarray": list(self.places.values())}
        elif values[0] > 0 and values[-1] >= LOGARITHMIC * values[0]:
            self.axis |= {"type": "log", "exponentformat": "power", "dtick": 1}
        elif len(values) <= 12:
            self.axis["tickvals"] = list(values)
        order = list(self.places.values())
        self.order = order if self.axis.get("type") == "category" else sorted(order)


def _traces(
    line: Sequence[Point], published: Sequence[Entry], across: _Across, measure: str, heldout: bool
) -> Iterator[dict[str, Any]]:
    """The line, a ring round each choice on it, and a diamond for each published figure."""
    lowest = {
        across.places.get(value): min(same, key=lambda point: (point.wer, not point.chosen))
        for (value,), same in by_settings(line, [across.key]).items()
    }
    level = lowest.get(None)
    placed = {place: point for place in across.order if (point := lowest.get(place, level))}
    points = list(placed.values())
    trace = {
        "x": list(placed),
        "y": [_value(point, measure) for point in points],
        "text": [_hover(phrases(p.settings, [*_identity(p), across.key]), p, measure) for p in points],
        "customdata": [point.link for point in points],
    }
    if level:
        yield trace | {"mode": "lines", "line": {"dash": "dot"}}
        return
    yield (
        trace
        | {"mode": "lines+markers" if across.ordered else "markers"}
        | ({} if heldout else {"error_y": _bars(points, measure)})
    )
    extra = {"mode": "markers", "showlegend": False}
    if chosen := {place: _value(point, measure) for place, point in placed.items() if heldout and point.chosen}:
        ring = {"symbol": "circle-open", "size": 15, "line": {"width": 2}}
        yield extra | {"x": list(chosen), "y": list(chosen.values()), "marker": ring, "hoverinfo": "skip"}
    figures = {
        place: entry.published[measure]
        for entry in published
        if measure in entry.published and (place := _published_place(entry, across)) is not None
    }
    if figures:
        diamond = {"symbol": PUBLISHED, "size": 10, "line": {"width": 1.5}}
        texts = [f"paper: {figure:g}" for figure in figures.values()]
        yield extra | {"x": list(figures), "y": list(figures.values()), "text": texts, "marker": diamond}


def _published_place(entry: Entry, across: _Across) -> Any:
    if across.key not in entry.searched:
        return across.places.get(entry.settings[across.key])
    return entry.published.get("weight") if across.key == "weights" and across.ordered else None


def _identity(point: Point) -> list[str]:
    return ["train", *["test"] * (point.settings["test"] != point.settings["train"])]


def _value(point: Point, measure: str) -> float:
    return round(point.measure(measure)[0] or 0, 2)


def _bars(points: Sequence[Point], measure: str) -> dict[str, Any]:
    reaches = []
    for point in points:
        value = _value(point, measure)
        low, high = point.measure(measure)[1] or (value, value)
        reaches.append((round(value - low, 2), round(high - value, 2)))
    return {"arrayminus": [down for down, _ in reaches], "array": [up for _, up in reaches], "thickness": 1, "width": 2}


def _reach(traces: Sequence[Mapping[str, Any]]) -> list[float]:
    """A range of the y axis that holds every point and interval."""
    ends = []
    for trace in traces:
        bars = trace.get("error_y", {})
        ends += trace["y"]
        ends += [y - down for y, down in zip(trace["y"], bars.get("arrayminus", ()), strict=False)]
        ends += [y + up for y, up in zip(trace["y"], bars.get("array", ()), strict=False)]
    margin = (max(ends) - min(ends)) / 15 or 1
    return [min(ends) - margin, max(ends) + margin]


def _hover(name: str, point: Point, measure: str) -> str:
    interval = point.measure(measure)[1]
    return f"{_text(name)}<br>{_value(point, measure):.1f}%{f' ({span(interval)})' if interval else ''}"


def _text(text: str) -> str:
    """Plotly reads a few HTML tags in any label."""
    return escape(text, quote=False)


def _caption(entries: Sequence[Entry], view: View, heldout: bool, lines: str | None, *, diamonds: bool) -> str:
    first = entries[0]
    sentences = [view.note]
    if not heldout:
        sentences.append("On the test split, with 95% intervals.")
    elif first.folds:
        sentences.append(f"On held-out data, pooled over {counted(len(first.folds), 'fold')}; not test results.")
    else:
        sentences.append("On held-out data, not the test split. A ring marks what was chosen.")
    searched = dict.fromkeys(key for entry in entries for key in entry.searched if key not in (view.x, lines))
    if heldout and searched:
        sentences.append(f"Each point is the best over {', '.join(map(called, searched))}.")
    if view.where:
        sentences.append(f"Only results with: {phrases(view.where, view.where)}.")
    if diamonds:
        sentences.append("Diamonds are the paper's test results, from a different corpus.")
    return " ".join(filter(None, sentences))
