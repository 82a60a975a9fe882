"""How long a Go engine may think: main time, then Canadian byo-yomi, as GTP defines them."""

import math
from dataclasses import dataclass

RESERVE_SECONDS = 0.1  # For each move's way to the controller.
FEWEST_MOVES_AHEAD = 30


@dataclass
class Clock:
    """One player's. A period with time but no stones means no limit."""

    main: float = 0
    period: float = 1
    period_stones: int = 0
    stones: int = 0
    """Still to play in this period, or 0 in main time."""
    left: float = math.inf

    def reset(self) -> None:
        unlimited = self.period > 0 and self.period_stones == 0
        self.left, self.stones = math.inf if unlimited else self.main, 0

    def allowance(self, empty_cells: int) -> float:
        if self.stones:
            seconds = self.left / self.stones
        else:
            by_period = self.period / self.period_stones if self.period_stones else 0
            seconds = self.left / max(FEWEST_MOVES_AHEAD, empty_cells) + by_period
        return max(0, seconds - RESERVE_SECONDS)

    def spend(self, seconds: float) -> None:
        """Keep count of a move, for controllers that send no `time_left`."""
        self.left -= seconds
        if not self.stones and self.left <= 0 and self.period_stones:
            self.left, self.stones = self.left + self.period, self.period_stones
        if self.stones == 1:
            self.left, self.stones = self.period, self.period_stones
        elif self.stones:
            self.stones -= 1
