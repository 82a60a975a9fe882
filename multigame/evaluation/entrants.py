"""Players as users name them: a model, `random`, `rollout:N` or `gtp:COMMAND`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

from multigame.config.schema import ENGINE_TIMEOUT
from multigame.config.validate import MAX_SIMULATIONS, require_simulations
from multigame.errors import UserError, require
from multigame.evaluation import engine
from multigame.evaluation.players import Player, RandomPlayer, RolloutPlayer
from multigame.evaluation.tasks import find_task
from multigame.model.card import Card, read_card
from multigame.model.locate import locate
from multigame.rules.task import Task

if TYPE_CHECKING:
    from multigame.evaluation.model import Model
    from multigame.model.threads import Threads


@dataclass(frozen=True)
class Entrant:
    """A player before the task is known."""

    name: str
    """For game records, so without folders or arguments."""
    seat: Callable[[Task, int], Player]
    """From the task and the simulations."""
    card: Card | None = None

    @staticmethod
    def of(player: "str | PathLike[str] | Model", timeout: float = ENGINE_TIMEOUT) -> "Entrant":
        if not isinstance(player, str | PathLike):
            return Entrant("model", player.player, player.card)
        if player == "random":
            return Entrant("random", lambda *_: RandomPlayer())
        if isinstance(player, str) and player.partition(":")[0] == "rollout":
            playouts = player.partition(":")[2]
            require(
                playouts.isdecimal() and 1 <= int(playouts) <= MAX_SIMULATIONS,
                f"In '{player}', write rollout:N with N from 1 to {MAX_SIMULATIONS}.",
            )
            return Entrant(player, lambda task, _: RolloutPlayer(task, int(playouts)))
        if isinstance(player, str) and player.startswith(engine.PREFIX):
            require(
                0 < timeout <= 86_400, f"The timeout must be seconds within a day, not {timeout}."
            )
            line = engine.command_line(player.removeprefix(engine.PREFIX))
            return Entrant(Path(line[0]).name, lambda t, _: engine.EnginePlayer(line, t, timeout))
        try:
            weights = locate(fspath(player))
        except UserError as error:
            raise UserError(
                f"{error} A player can also be random, rollout:N or gtp:COMMAND."
            ) from None
        name = Path(player).absolute().name
        return Entrant(name, lambda *seating: _load(weights).player(*seating), read_card(weights))


def _load(weights: Path) -> "Model":
    from multigame.evaluation.model import Model

    return Model(weights)


@contextmanager
def seated(
    entrants: Sequence[Entrant], task: Task, simulations: int
) -> Iterator[tuple[list[Player], "Threads"]]:
    """The players, and threads for them to play on."""
    require_simulations(simulations)
    for each in entrants:
        if each.card:
            each.card.adapt(task)
    from multigame.model import hardware
    from multigame.model.threads import Threads, default_threads

    # Engines are closed first, which frees any thread that is waiting for one.
    with Threads(default_threads(hardware.default_accelerator())) as threads, ExitStack() as stack:
        yield [stack.enter_context(closing(e.seat(task, simulations))) for e in entrants], threads


def task_of(entrants: Sequence[Entrant], name: str) -> Task:
    return find_task(name, [each.card for each in entrants if each.card])
