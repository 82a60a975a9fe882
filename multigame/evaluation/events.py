"""The jobs behind `match` and `score`, from the checks on their arguments to their results."""

from collections.abc import Sequence
from pathlib import Path

from multigame.config.validate import MAX_GAMES
from multigame.errors import UserError, require
from multigame.evaluation import solved
from multigame.evaluation.entrants import Entrant, seated
from multigame.evaluation.match import Finished, MatchResult, Pairing, play_matches, tally
from multigame.files import fresh_folder, require_writable
from multigame.rules.records import Record
from multigame.rules.task import Task


def meet(
    entrants: Sequence[Entrant],
    task: Task,
    games: int,
    simulations: int,
    seed: int,
    folder: Path | None = None,
) -> MatchResult:
    """Games go into `folder` as they finish. If a player fails, they are saved even without one."""
    require(1 <= games <= MAX_GAMES, f"games must be from 1 to {MAX_GAMES}, not {games}.")
    require(seed >= 0, f"seed must be at least 0, not {seed}.")
    if folder:
        require_writable(folder)
        require(not any(folder.glob("game_*")), f"'{folder}' already holds games. Choose another.")
    finished: list[Finished] = []

    def save(each: Finished, folder: Path) -> None:
        names = [entrant.name for entrant in entrants][:: each.colour]
        record = Record(task.game.initial(), each.actions, each.outcome, *names)
        record.save(task, folder / f"game_{each.number + 1:0{len(str(games))}}")

    def witness(each: Finished) -> None:
        finished.append(each)
        if folder:
            save(each, folder)

    try:
        with seated(entrants, task, simulations) as (players, threads):
            pairings = [Pairing(0, 1, seed)]
            return play_matches(players, pairings, task.game, games, threads, witness=witness)[0]
    except UserError as error:
        if not finished:
            raise
        kept, so_far = folder or fresh_folder(), tally(finished)
        for each in () if folder else finished:
            save(each, kept)
        raise UserError(
            f"{error}\nThe games that had finished are in '{kept}': {so_far.wins} wins, "
            f"{so_far.draws} draws and {so_far.losses} losses for {entrants[0].name}."
        ) from None


def examine(
    entrant: Entrant, task: Task, path: Path | None, simulations: int
) -> solved.ScoreResult:
    path = path or solved.default_file(task)
    if path is None:
        raise UserError(
            f"There are no solved positions for {task.name} ({task.description}). Give --positions "
            f"FILE.csv, with the columns {','.join(solved.COLUMNS)}."
        )
    positions = solved.read_solved(path, task.game)
    with seated([entrant], task, simulations) as ((player,), threads):
        return solved.score(player, task.game, positions, threads)
