"""Draws recall against tokens as an SVG."""

from collections.abc import Mapping, Sequence
from math import log
from xml.sax.saxutils import escape

_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 520, 40, 320
_COLOURS = ("#0072b2", "#d55e00", "#555555")


def recall_plot(title: str, budgets: Sequence[int], curves: Mapping[str, Sequence[float]]) -> str:
    """Each curve has a recall for each of the rising budgets, which lie on a logarithmic axis."""
    xs = [round(_LEFT + (_RIGHT - _LEFT) * log(size / budgets[0], budgets[-1] / budgets[0])) for size in budgets]
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 370" font-family="sans-serif" font-size="13">',
        f'<title>{escape(title)}</title><rect width="640" height="370" fill="white"/>',
        _text(_LEFT, 22, title, "start"),
        _text((_LEFT + _RIGHT) // 2, _BOTTOM + 40, "tokens allowed", "middle"),
        *(_text(x, _BOTTOM + 20, f"{size:,}", "middle") for x, size in zip(xs, budgets, strict=True)),
    ]
    for recall in (0.0, 0.2, 0.4, 0.6, 0.8, 1.0):
        parts.append(f'<path d="M{_LEFT} {_y(recall)}H{_RIGHT}" stroke="#dddddd"/>')
        parts.append(_text(_LEFT - 10, _y(recall) + 4, f"{recall:.1f}", "end"))
    label_y = 0
    for (name, recalls), colour in zip(sorted(curves.items(), key=lambda it: -it[1][-1]), _COLOURS, strict=True):
        points = list(zip(xs, map(_y, recalls), strict=True))
        line = " ".join(f"{x},{y}" for x, y in points)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in points]
        label_y = max(label_y + 15, points[-1][1] + 4)
        parts.append(_text(_RIGHT + 10, label_y, name, "start", colour))
    return "\n".join([*parts, "</svg>\n"])


def _y(recall: float) -> int:
    return round(_BOTTOM - (_BOTTOM - _TOP) * recall)


def _text(x: int, y: int, text: str, anchor: str, colour: str = "black") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'
