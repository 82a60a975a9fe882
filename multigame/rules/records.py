"""Saving games: SGF for Go on a square board, and a list of moves for the rest."""

from dataclasses import dataclass
from pathlib import Path

from multigame.files import write_json, write_whole
from multigame.rules import sgf
from multigame.rules.state import BLACK, DRAW, ONGOING, TO_PLAY, WHITE, State
from multigame.rules.task import Task

RESULTS = {BLACK: "black", WHITE: "white", DRAW: "draw", ONGOING: "unfinished"}


@dataclass(frozen=True)
class Record:
    start: State
    actions: tuple[int, ...]
    outcome: int
    black: str = ""
    white: str = ""

    def save(self, task: Task, stem: Path) -> Path:
        """Write `stem` with the suffix of its format, and return that path."""
        game, state = task.game, self.start.copy()
        players, names = [], []
        for action in self.actions:
            players.append(int(state[TO_PLAY]))
            names.append(game.action_name(state, action))
            game.kernels.play(state, action)
        resigned = self.outcome != ONGOING and game.kernels.outcome(state) == ONGOING
        if sgf.is_square_go(task):
            path = stem.with_name(f"{stem.name}.sgf")
            result = sgf.result_text(self.outcome, None if resigned else game.score(state))
            moves = zip(players, self.actions, strict=True)
            write_whole(path, sgf.write(game, self.start, moves, result, self.black, self.white))
            return path
        path = stem.with_name(f"{stem.name}.json")
        fields = {"game": task.config.game, "rules": task.config.rules}
        fields |= {"black": self.black, "white": self.white, "result": RESULTS[self.outcome]}
        write_json(path, fields | {"moves": " ".join(names)})
        return path
