"""Players as users name them: a model, `random` or `rollout:N`."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

from multigame.config.validate import MAX_GAMES, MAX_SIMULATIONS
from multigame.errors import UserError, require
from multigame.evaluation.match import MatchResult, play_match
from multigame.evaluation.players import Player, RandomPlayer, RolloutPlayer
from multigame.evaluation.tasks import find_task
from multigame.model.card import Card, read_card
from multigame.model.locate import locate
from multigame.rules.task import Task

if TYPE_CHECKING:
    from multigame.evaluation.model import Model


@dataclass(frozen=True)
class Entrant:
    """A player before the task is known."""

    seat: Callable[[Task, int], Player]
    """From the task and the simulations."""
    card: Card | None = None

    @staticmethod
    def of(player: "str | PathLike[str] | Model") -> "Entrant":
        if not isinstance(player, str | PathLike):
            return Entrant(player.player, player.card)
        if player == "random":
            return Entrant(lambda *_: RandomPlayer())
        if isinstance(player, str) and player.partition(":")[0] == "rollout":
            playouts = player.partition(":")[2]
            require(
                playouts.isdecimal() and 1 <= int(playouts) <= MAX_SIMULATIONS,
                f"In '{player}', write rollout:N with N from 1 to {MAX_SIMULATIONS}.",
            )
            return Entrant(lambda task, *_: RolloutPlayer(task, int(playouts)))
        try:
            weights = locate(fspath(player))
        except UserError as error:
            raise UserError(f"{error} A player can also be random or rollout:N.") from None
        return Entrant(lambda *seating: _load(weights).player(*seating), read_card(weights))


def _load(weights: Path) -> "Model":
    from multigame.evaluation.model import Model

    return Model(weights)


def meet(
    first: Entrant, second: Entrant, task_name: str, games: int, simulations: int, seed: int
) -> tuple[Task, MatchResult]:
    require(1 <= games <= MAX_GAMES, f"games must be from 1 to {MAX_GAMES}, not {games}.")
    require(
        0 <= simulations <= MAX_SIMULATIONS,
        f"simulations must be from 0 to {MAX_SIMULATIONS}, not {simulations}.",
    )
    require(seed >= 0, f"seed must be at least 0, not {seed}.")
    cards = [each.card for each in (first, second) if each.card]
    task = find_task(task_name, cards)
    for card in cards:
        card.adapt(task)
    from multigame.model import hardware
    from multigame.model.threads import Threads, default_threads

    one, other = (each.seat(task, simulations) for each in (first, second))
    with Threads(default_threads(hardware.default_accelerator())) as threads:
        return task, play_match(one, other, task.game, games, seed, threads)
