"""A game between a person and a model."""

from datetime import datetime
from itertools import count
from pathlib import Path

from rich.text import Text

from multigame.console import plain_console
from multigame.errors import UserError
from multigame.evaluation.players import NetworkPlayer
from multigame.rules.notation import STONES
from multigame.rules.records import Record
from multigame.rules.state import BLACK, DRAW, ONGOING, TO_PLAY, WHITE
from multigame.rules.table import Table, find_move
from multigame.search.decide import Decisions

COLOURS = {BLACK: "Black", WHITE: "White"}
STYLES = {STONES[BLACK]: "bold bright_red", STONES[WHITE]: "bold bright_cyan", ".": "dim"}
HINTS = 3
HELP = "Type a move, or: hint, undo, moves, resign, quit."


class Terminal:
    def __init__(self, model: NetworkPlayer, name: str, colour: int, folder: Path) -> None:
        self.task, self.name, self.colour, self.folder = model.task, name, colour, folder
        self.search, self.table = model.search(1), Table(model.task.game)
        self.console = plain_console()
        self.resigned = False

    def run(self) -> None:
        """However the game ends, it is saved."""
        self.say(f"{self.task.description}\nYou are {self._side(self.colour)}. {HELP}")
        try:
            while self.table.outcome == ONGOING and not self.resigned:
                if self.table.to_play != self.colour:
                    self._move(int(self._think().actions[0]))
                    continue
                self._show()
                if not self._take_turn():
                    return
            self._show()
            self.say(self._verdict())
        except EOFError:
            self.say("")
        finally:
            if self.table.actions:
                self.say(f"Saved as {self._save()}")

    def say(self, text: str | Text) -> None:
        self.console.print(text, soft_wrap=True)

    def _take_turn(self) -> bool:
        """Ask until the position changes. False if the person leaves."""
        moves = self.table.legal_moves()
        while (text := input("Your move: ").strip().lower()) not in ("quit", "exit"):
            try:
                if text == "hint":
                    self._hint()
                elif text == "moves":
                    self.say(" ".join(moves))
                elif text == "undo":
                    self._undo()
                    return True
                elif text == "resign":
                    self.resigned = True
                    return True
                else:
                    self._move(find_move(text, moves))
                    return True
            except UserError as error:
                example = f"That is not a legal move here; {next(iter(moves))} is one. {HELP}"
                self.say(str(error) if text == "undo" else example)
        return False

    def _think(self) -> Decisions:
        return self.search(self.table.positions)

    def _move(self, action: int) -> None:
        if self.table.to_play != self.colour:
            self.say(f"{self.name} plays {self.task.game.action_name(self.table.state, action)}.")
        self.table.play(action)

    def _undo(self) -> None:
        """Back to before the person's last move."""
        if not any(state[TO_PLAY] == self.colour for state in self.table.states):
            raise UserError("You have no move to take back.")
        self.table.undo()
        while self.table.to_play != self.colour:
            self.table.undo()

    def _hint(self) -> None:
        found, moves = self._think(), self.table.legal_moves()
        chosen, visits, values = found.actions[0], found.visit_counts[0], found.q_values[0]

        def merit(name: str) -> tuple[float, ...]:
            action = moves[name]
            return action == chosen, visits[action], values[action], found.policies[0, action]

        for name in sorted(moves, key=merit, reverse=True)[:HINTS]:
            self.say(f"  {name:>6}  {(values[moves[name]] + 1) / 2:4.0%} to win, a draw as half")

    def _show(self) -> None:
        """Stones in colour, and those that are new since the person's last turn underlined."""
        game, table = self.task.game, self.table
        own_turns = [n for n, state in enumerate(table.states) if state[TO_PLAY] == self.colour]
        since = [*table.states, table.state][own_turns[-1] + 1 if own_turns else 0]
        before, now = game.display(since), game.display(table.state)
        board = Text(now)
        for index, character in enumerate(now):
            new = len(before) == len(now) and before[index] != character != "."
            if character in STYLES:
                board.stylize(STYLES[character] + " underline" * new, index, index + 1)
        self.say(Text("\n") + board + Text("\n"))

    def _side(self, player: int) -> str:
        return f"{COLOURS[player]} ({STONES[player]})"

    @property
    def _outcome(self) -> int:
        return -self.colour if self.resigned else self.table.outcome

    def _verdict(self) -> str:
        if self._outcome == DRAW:
            return "A draw."
        lead = None if self.resigned else self.task.game.score(self.table.state)
        winner = "You win" if self._outcome == self.colour else f"{self.name} wins"
        return f"{winner} by {abs(lead):g}." if lead else f"{winner}."

    def _save(self) -> Path:
        stems = (f"{self.task.name}_{datetime.now():%Y-%m-%d}_{number}" for number in count(1))
        stem = next(each for each in stems if not any(self.folder.glob(f"{each}.*")))
        names = ["human", self.name][:: self.colour]
        record = Record(self.task.game.initial(), self.table.actions, self._outcome, *names)
        return record.save(self.task, self.folder / stem)
