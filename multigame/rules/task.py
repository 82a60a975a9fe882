"""A task: a game with its parameters fixed, and how a network reads it."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from multigame.config.schema import TaskConfig
from multigame.errors import UserError
from multigame.rules.game import Game
from multigame.rules.history import Inputs
from multigame.rules.registry import make_game
from multigame.rules.state import Array


@dataclass(frozen=True)
class Task:
    name: str
    config: TaskConfig
    """With every rule and the head spelt out."""
    game: Game

    @classmethod
    def build(cls, name: str, config: TaskConfig) -> "Task":
        try:
            game = make_game(config.game, config.rules)
        except UserError as error:
            raise UserError(f"Task '{name}': {error}") from None
        return cls(name, replace(config, rules=asdict(game), head=config.head or config.game), game)

    @property
    def head(self) -> str:
        assert self.config.head is not None
        return self.config.head

    @property
    def loss_weight(self) -> float:
        return self.config.weight * self.config.share

    @property
    def description(self) -> str:
        rules = (f"{key}={value}" for key, value in self.config.rules.items() if value is not None)
        return f"{self.config.game}: {', '.join(rules)}"

    @cached_property
    def planes(self) -> tuple[str, ...]:
        """The planes that the network reads: the first so many of those in `Inputs`."""
        tactical = self.game.tactical_planes if self.config.tactical_planes else ()
        return ("legal", *self.game.planes, *tactical)

    @property
    def input_names(self) -> tuple[str, ...]:
        return (*self.planes, *self.game.scalars)

    def network_inputs(self, inputs: Inputs, count: int | None = None) -> tuple[Array, Array]:
        """Views of the first `count` rows: planes [rows, planes, height, width] and scalars."""
        planes = inputs.planes[:count, : len(self.planes)]
        shape = (*planes.shape[:2], self.game.rows, self.game.columns)
        return planes.reshape(shape), inputs.scalars[:count]

    @cached_property
    def symmetries(self) -> tuple[Array, Array]:
        """Permutations of cells, [symmetries, cells], and of actions, [symmetries, actions]."""
        rows, columns = self.game.rows, self.game.columns
        usable = [each for each in self.game.symmetries if rows == columns or not each.transpose]
        return (
            np.stack([each.cell_order(rows, columns) for each in usable]),
            np.stack(
                [each.action_order(rows, columns, self.game.action_planes) for each in usable]
            ),
        )
