"""Titles and axis labels, in which `$…$` is typeset."""

import re
from functools import lru_cache

from PySide6.QtCore import QRectF

from lsqgui.plot.core.render_context import BASELINE, RenderContext, elide_text, measure_text_width
from lsqgui.plot.mathtext.formula import REFERENCE_FONT_SIZE, typeset_latex

# Pandoc's delimiter rule, under which "$5 to $10" is plain text.
_MATH_PATTERN = re.compile(r"(?<!\\)\$(?=\S)([^$]{1,200}?)(?<=[^\s\\])\$(?!\d)")
_UNIT_PATTERN = re.compile(r" ?[(\[][^][()]{1,16}[)\]]$")
_MATH_FONT_SCALE = 1.12
"""Compensates for the math font looking smaller than a sans-serif font of the same size."""
_MIN_FONT_SCALE = 0.8


@lru_cache(maxsize=64)
def measure_math(latex: str) -> QRectF | None:
    """Return the bounding box of `latex` in ems, relative to its baseline, or None if it cannot be typeset."""
    try:
        box = typeset_latex(latex, "black").viewBoxF()
    except Exception:  # ziamath has no specific exception for invalid input
        return None
    scale = _MATH_FONT_SCALE / REFERENCE_FONT_SIZE
    return QRectF(box.topLeft() * scale, box.size() * scale) if not box.isEmpty() else None


def paint_math(context: RenderContext, x: float, y: float, latex: str, font_size: int) -> None:
    """Paint `latex` from `x`, on the baseline of text that is centered vertically on `y`."""
    if extent := measure_math(latex):
        box = QRectF(
            x, y + (BASELINE + extent.top()) * font_size, extent.width() * font_size, extent.height() * font_size
        )
        typeset_latex(latex, context.theme.text).render(context.painter, box)


def _split_runs(text: str) -> list[tuple[str, QRectF | None]]:
    """Split `text` into runs, each with its bounding box if it is math, or None if it is plain text."""
    runs: list[tuple[str, QRectF | None]] = []
    for index, part in enumerate(_MATH_PATTERN.split(text)):
        if index % 2:
            runs.append((part, extent) if (extent := measure_math(part)) else (f"${part}$", None))
        elif part:
            runs.append((part.replace(r"\$", "$"), None))
    return runs


def contains_math(text: str) -> bool:
    """Return whether `text` contains a valid `$…$` expression."""
    return any(extent for _text, extent in _split_runs(text))


def _measure_runs(runs: list[tuple[str, QRectF | None]], font_size: int, bold: bool) -> list[float]:
    return [extent.width() * font_size if extent else measure_text_width(run, font_size, bold) for run, extent in runs]


def measure_label_width(text: str, font_size: int, bold: bool = False) -> float:
    """Return the width of `text` in pixels, with its math typeset."""
    return sum(_measure_runs(_split_runs(text), font_size, bold))


def _elide_before_unit(text: str, max_width: float, font_size: int, bold: bool) -> str:
    """Elide `text` to `max_width` pixels, keeping a trailing unit, which the tick labels need."""
    if measure_text_width(text, font_size, bold) <= max_width:
        return text
    unit = (
        match[0]
        if (match := _UNIT_PATTERN.search(text)) and measure_text_width(match[0], font_size, bold) < max_width / 2
        else ""
    )
    return (
        elide_text(text.removesuffix(unit), max_width - measure_text_width(unit, font_size, bold), font_size, bold)
        + unit
    )


def paint_label(
    context: RenderContext,
    x: float,
    y: float,
    text: str,
    max_width: float,
    font_size: int,
    bold: bool = False,
    literal: bool = False,
) -> None:
    """Paint `text` centered on (`x`, `y`).

    Text wider than `max_width` is scaled down, and plain text is then elided. With `literal`, `$…$` is not typeset.
    """
    runs: list[tuple[str, QRectF | None]] = [(text, None)] if literal else _split_runs(text)
    widths = _measure_runs(runs, font_size, bold)
    scale = min(1.0, max_width / max(1.0, sum(widths)))
    if not any(extent for _run, extent in runs):
        font_size = max(int(font_size * scale), round(font_size * _MIN_FONT_SCALE))
        plain = "".join(run for run, _extent in runs)
        context.draw_text(
            x, y, _elide_before_unit(plain, max_width, font_size, bold), align=0.5, size=font_size, bold=bold
        )
        return
    painter, left = context.painter, -sum(widths) / 2
    painter.save()
    painter.translate(x, y)
    painter.scale(scale, scale)
    for (run, extent), width in zip(runs, widths, strict=True):
        if extent:
            paint_math(context, left, 0, run, font_size)
        else:
            context.draw_text(left, 0, run, size=font_size, bold=bold)
        left += width
    painter.restore()
