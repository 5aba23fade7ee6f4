"""How large figures are drawn, and what they leave out."""

from dataclasses import dataclass

USUAL_FONT_SIZE = 9.5


@dataclass(frozen=True)
class Layout:
    width: float = 8.0  # inches
    font_size: float = USUAL_FONT_SIZE  # points
    titles: bool = True
    axis: str = "ranks"  # or "nodes"

    @property
    def scale(self) -> float:
        return self.font_size / USUAL_FONT_SIZE

    @property
    def room(self) -> float:
        """The width that would hold as much text in the usual font."""
        return self.width / self.scale

    @property
    def is_narrow(self) -> bool:
        return self.room < 6

    @property
    def small_font(self) -> float:
        return 0.9 * self.font_size

    @property
    def axis_label(self) -> str:
        return "Nodes" if self.axis == "nodes" else "MPI ranks"

    def count(self, ranks: int, nodes: int) -> int:
        return nodes if self.axis == "nodes" else ranks
