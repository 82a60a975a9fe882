"""A trained model, ready to play and to be looked into."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from multigame.config.validate import require_simulations
from multigame.errors import require
from multigame.evaluation.players import NetworkPlayer
from multigame.evaluation.tasks import find_task
from multigame.model import hardware
from multigame.model.card import Card
from multigame.model.inference import Inference, Sample
from multigame.model.weights import load_weights
from multigame.rules.state import ONGOING
from multigame.rules.table import Table, find_move
from multigame.rules.task import Task


@dataclass(frozen=True)
class Analysis:
    board: str
    value: float
    """From -1 to 1, to the player who is to move."""
    policy: dict[str, float]
    """The legal moves by name, the most likely first."""


class Model:
    def __init__(self, weights: Path) -> None:
        self.network = load_weights(weights).to(hardware.default_accelerator())

    @property
    def card(self) -> Card:
        return self.network.card

    def __repr__(self) -> str:
        return f"Model({self.card.architecture}, tasks={list(self.card.tasks)})"

    def player(self, task: Task, simulations: int, precision: str = "auto") -> NetworkPlayer:
        task = self.card.adapt(task)
        inference = Inference(self.network, task, precision)
        return NetworkPlayer(task, inference.refresh(Sample.from_random_games(task)), simulations)

    def analyse(self, task: str, moves: str | Sequence[str] = (), simulations: int = 0) -> Analysis:
        """The position after moves such as "d4 c3". With no simulations, the bare network."""
        require_simulations(simulations)
        player = self.player(find_task(task, [self.card]), simulations, precision="float32")
        table = Table(player.task.game)
        for move in moves.split() if isinstance(moves, str) else moves:
            action = find_move(str(move), table.legal_moves())
            require(table.play(action) == ONGOING, f"The game ends with '{move}'.")
        found = player.search(1)(table.positions)
        policy = {name: float(found.policies[0, a]) for name, a in table.legal_moves().items()}
        ranked = dict(sorted(policy.items(), key=lambda item: -item[1]))
        return Analysis(table.game.display(table.state), float(found.values[0]), ranked)
