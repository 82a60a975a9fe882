"""A model behind a Go board that a controller drives. A method that raises changes nothing."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from multigame.errors import require
from multigame.evaluation.model import Model
from multigame.evaluation.players import NetworkPlayer
from multigame.play.clock import Clock
from multigame.play.dead_stones import dead_stones, open_moves
from multigame.rules import sgf
from multigame.rules.positions import Positions
from multigame.rules.state import BLACK, EMPTY, TO_PLAY, WHITE, Array, State
from multigame.rules.table import Table
from multigame.rules.task import Task

PROBE_SIMULATIONS = 16
HOPELESS = -0.9  # To the search all losses are alike, so it would go on to fill its own eyes.
SAFETY = 0.6  # Of a move's allowance that a search is planned to take.


class GoEngine:
    def __init__(self, model: Model, task: Task, simulations: int) -> None:
        self.model, self.task, self.simulations = model, task, simulations
        self.komi = sgf.komi_of(task.game, task.game.initial())
        self.clocks = {BLACK: Clock(), WHITE: Clock()}
        self._players: dict[int, NetworkPlayer] = {}
        self.new_game(task.game.rows)

    def new_game(self, size: int) -> None:
        self.table = Table(sgf.make_go(size, self.komi))
        for clock in self.clocks.values():
            clock.reset()
        if size not in self._players:
            game = sgf.make_go(size, self.komi, max_moves=4 * size * size)
            self._players[size] = self.model.player(replace(self.task, game=game), 0)
            self._search(self.table.positions, 0)  # Any compiling is done before the clock runs.

    @property
    def size(self) -> int:
        return self.table.game.rows

    def set_komi(self, komi: float) -> None:
        self.table.game, self.komi = sgf.make_go(self.size, komi), komi

    def set_handicap(self, cells: list[int]) -> None:
        require(not self.table.board.any(), "board not empty")
        board = np.zeros_like(self.table.board)
        board[cells] = BLACK
        self.table = Table(self.table.game, self.table.game.set_up(board, WHITE))

    def load(self, path: Path, before_move: int | None) -> int:
        """The main line of a file's first game. Returns who is to play."""
        line = sgf.main_line(*sgf.game_trees(path)[0])
        states = line.replay().states
        made = line.length if before_move is None else min(line.length, before_move - 1)
        table = Table(sgf.make_go(line.size, line.komi), states[0])
        for action, after in zip(line.moves[:made, 1].tolist(), states[1:], strict=False):
            table.play(action)
            table.put(after)
        self.komi = line.komi
        self.new_game(line.size)
        self.table = table
        return table.to_play

    def _turned_to(self, player: int) -> State:
        """The position as a live game with this player to move, under the present komi.

        After a pass it can be ended by another. After two, play may go on.
        """
        game, actions = self.table.game, self.table.actions
        passed = actions[-1:] == (game.cells,) and self.table.states[-1][TO_PLAY] == -player
        state = game.set_up(self.table.board, -player if passed else player)
        if passed:
            game.kernels.play(state, game.cells)
        return state

    def _position(self, player: int) -> Positions:
        position = self.table.positions[np.zeros(1, int)]
        position.states[0] = self._turned_to(player)
        return position

    def play(self, player: int, action: int) -> None:
        require(self._position(player).legal()[0, action], "illegal move")
        require(len(self.table.actions) < sgf.MAX_NODES - 1, "the game is too long")
        self.table.put(self._turned_to(player))
        self.table.play(action)

    def choose(self, player: int, capture_dead: bool = False) -> int:
        """A move in the player's time. With `capture_dead`, no pass while it sees dead stones."""
        started, position, clock = time.monotonic(), self._position(player), self.clocks[player]
        allowance = SAFETY * clock.allowance(int((self.table.board == EMPTY).sum()))
        simulations = min(PROBE_SIMULATIONS, self.simulations) if allowance else 0
        while True:  # Each search is timed, to see how much longer the next may be.
            before = time.monotonic()
            action, policy, value = self._search(position, simulations)
            now = time.monotonic()
            affordable = simulations * (started + allowance - now) / (now - before + 1e-6)
            longer = min(self.simulations, affordable if simulations else 0)
            if longer <= simulations:
                break
            simulations = int(longer if allowance == np.inf else min(longer, 8 * simulations))
        if value < HOPELESS and self.table.actions[-1:] == (self.size**2,):
            action = self.size**2
        if (
            capture_dead
            and action == self.size**2
            and (self.table.board[self.dead()] == -player).any()
        ):
            action = int(np.where(open_moves(position, position.legal())[0], policy, -1).argmax())
        return action

    def _search(self, position: Positions, simulations: int) -> tuple[int, Array, float]:
        search = replace(self._players[self.size], simulations=simulations).search(1)
        found = search(position)
        return int(found.actions[0]), found.policies[0], float(found.values[0])

    def dead(self) -> Array:
        return dead_stones(self._players[self.size], self.table.board)

    def black_lead(self) -> float:
        """By area, once the dead stones are off the board."""
        game = self.table.game
        return game.score(game.set_up(self.table.board * ~self.dead(), BLACK)) or 0.0
