"""`check-game`. The games are played in another process, which has bounds checks and may hang."""

import multiprocessing
import os
import traceback
from argparse import Namespace
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import mean
from typing import Any

from hydra.core.utils import env_override

from multigame.config.files import read_task, task_files
from multigame.errors import UserError, require
from multigame.model.card import Card, read_card
from multigame.model.locate import locate
from multigame.rules.conformance import Checker, Fault
from multigame.rules.registry import game_class, game_in_file, make_game
from multigame.rules.state import BLACK, DRAW, WHITE

COMPILE_SECONDS = 300
MOVE_SECONDS = 15  # A Python method may compile a kernel of its own.
RESULT, PLACE, END = range(3)


def check_game(options: Namespace) -> None:
    card, name = read_card(locate(options.source)), options.game
    if name.endswith(".py") or os.sep in name:
        name = Path(name).expanduser().resolve()
        require(name.is_file(), f"There is no file '{options.game}'.")
    spawn = multiprocessing.get_context("spawn")
    ours, theirs = spawn.Pipe(duplex=False)
    child = spawn.Process(target=_check, args=(name, options.source, card, theirs))
    with env_override({"NUMBA_BOUNDSCHECK": "1"}):
        child.start()
    theirs.close()
    try:
        _listen(ours)
    finally:
        child.kill()
        child.join()


def _listen(child: Connection) -> None:
    where = ""
    while child.poll(MOVE_SECONDS if where else COMPILE_SECONDS):
        try:
            kind, text = child.recv()
        except EOFError:
            raise UserError(f"The game's code crashed its process.\n{where}".strip()) from None
        if kind == END:
            return require(not text, text)
        if kind == RESULT:
            print(text, flush=True)
        where = text if kind == PLACE else ""
    raise UserError(f"A kernel does not return: look for a loop that cannot end.\n{where}".strip())


def _check(name: str | Path, source: str, card: Card, parent: Connection) -> None:
    try:
        cls = game_in_file(name) if isinstance(name, Path) else game_class(name)
        for task, rules in _rules_by_task(Path(name).stem).items():
            game = make_game(Path(name).stem, rules, cls)
            checker = Checker(game, lambda where: parent.send((PLACE, where)))
            try:
                checker.run()
            except Fault as fault:
                raise UserError(f"{task}: {fault}") from None
            parent.send((RESULT, f"{task}: no faults in {_summary(checker.endings)}"))
        planes = ("legal", *cls.planes, *cls.tactical_planes, *cls.scalars)
        for known, label in ((True, f"Planes that {source} knows"), (False, "New to it")):
            listed = ", ".join(plane for plane in planes if (plane in card.planes) == known)
            parent.send((RESULT, f"{label}: {listed or 'none'}"))
        parent.send((END, ""))
    except UserError as error:
        parent.send((END, str(error)))
    except Exception as error:
        parent.send(
            (
                END,
                "The game's code failed:\n" + "".join(traceback.format_exception(error, limit=-1)),
            )
        )


def _rules_by_task(game: str) -> dict[str, dict[str, Any]]:
    """Those of every task file of this game, or else the game's defaults."""
    found = {}
    for name, path in task_files().items():
        try:
            if (task := read_task(path)).game == game:
                found[name] = task.rules
        except UserError:
            if name.startswith(game):
                raise
    return found or {game: {}}


def _summary(endings: list[tuple[int, int]]) -> str:
    outcomes, lengths = zip(*endings, strict=True)
    shares = Counter(outcomes)
    black, white, draws = (shares[each] / len(endings) for each in (BLACK, WHITE, DRAW))
    return (
        f"{len(endings)} random games of {mean(lengths):.0f} moves on average. "
        f"Black won {black:.0%}, White {white:.0%}, and {draws:.0%} were drawn."
    )
