"""A figure in the making: its heading, panels and legend, and the numbers that it shows."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from .labels import STRATEGY_NAMES
from .layout import Layout
from .messages import printable
from .tables import Row

INK, MUTED = "#1f2328", "#636c76"
SMALL_LETTERS_AN_INCH = 14.5


class Canvas:
    """Heights are in inches at the usual font size and width, and follow the layout."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.figure: Any = Figure(layout="constrained")
        self.title = ""
        self.rows: list[Row] = []
        self._subtitle = ""
        self._height = 0.0
        self._legend: dict[str, Any] = {}

    def name(self, title: str, subtitle: str) -> None:
        self.title, self._subtitle = title, subtitle

    def grid(self, rows: int, columns: int, height: float, **options: Any) -> Any:
        self._height = height
        return self.figure.subplots(rows, columns, squeeze=False, **options)

    def plot(self, height: float, shares: tuple[float, ...] = (1,)) -> Any:
        """Plots as wide as the figure, above each other and on one horizontal axis."""
        height *= min(1.15, 0.45 + 0.55 * self.layout.room / 8)
        ratios = {"height_ratios": shares}
        return self.grid(len(shares), 1, height, sharex=True, gridspec_kw=ratios)[:, 0]

    def panels(self, count: int, height: float, **options: Any) -> Any:
        """Side by side, or above each other where the figure is narrow."""
        if self.layout.is_narrow:
            return self.grid(count, 1, count * min(height, 2.5), **options)[:, 0]
        return self.grid(1, count, height, **options)[0]

    def explain(self, label: str, handle: Any) -> None:
        self._legend.setdefault(label, handle)

    def explain_line(self, label: str, **style: Any) -> None:
        self.explain(label, Line2D([], [], **style))

    def _wrapped(self, text: str, letters: float, most_lines: int) -> list[str]:
        return textwrap.wrap(printable(text), int(letters), max_lines=most_lines, placeholder=" …")

    def _add_legend(self) -> float:
        """Returns its height. Matplotlib fills it column by column, and never wraps it."""
        names = list(STRATEGY_NAMES.values())
        order = sorted(self._legend, key=lambda n: names.index(n) if n in names else len(names))
        letters = 15.5 * self.layout.room
        labels = [self._wrapped(label, letters - 12, 3) for label in order]
        lengths = [max(map(len, lines)) + 8 for lines in labels]

        def fits(columns: int) -> bool:
            return sum(int(part.max()) for part in np.array_split(lengths, columns)) <= letters

        columns = max(n for n in range(1, len(labels) + 1) if n == 1 or fits(n))
        even = math.ceil(len(labels) / math.ceil(len(labels) / columns))
        columns = even if fits(even) else columns
        handles, texts = [self._legend[n] for n in order], ["\n".join(n) for n in labels]
        self.figure.legend(handles, texts, loc="lower center", ncol=columns, columnspacing=1.2)
        heights = [0.04 + 0.145 * len(lines) for lines in labels]
        return 0.14 + max(float(part.sum()) for part in np.array_split(heights, columns))

    def _add_heading(self) -> float:
        """Returns its height."""
        layout, depth = self.layout, 0.08
        title = self._wrapped(self.title, 9.6 * layout.room, 2)
        subtitle = self._wrapped(self._subtitle, SMALL_LETTERS_AN_INCH * layout.room, 4)
        for lines, line_height, style in (
            (title, 0.22, {"size": 1.26 * layout.font_size, "weight": "bold"}),
            (subtitle, 0.16, {"size": layout.small_font, "color": MUTED}),
        ):
            down = ScaledTranslation(0, -depth * layout.scale, self.figure.dpi_scale_trans)
            place = self.figure.transFigure + down
            self.figure.text(0.012, 1, "\n".join(lines), va="top", transform=place, **style)
            depth += 0.03 + line_height * len(lines)
        return depth

    def finish(self) -> Any:
        """Lays the figure out once, so that saving it in several formats need not."""
        head = self._add_heading() if self.layout.titles else 0
        foot = self._add_legend() if self._legend else 0
        whole = head + self._height + foot
        self.figure.set_size_inches(self.layout.width, whole * self.layout.scale)
        engine = self.figure.get_layout_engine()
        engine.set(rect=(0.005, foot / whole, 0.985, self._height / whole))
        # Square plots shrink in the first pass, which moves their labels.
        for _ in range(1 + any(axes.images for axes in self.figure.axes)):
            engine.execute(self.figure)
        # Unlike "none", this leaves no engine behind, for which saving would draw twice.
        self.figure.set_layout_engine(None)
        return self.figure
