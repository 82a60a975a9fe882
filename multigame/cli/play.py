"""`play` and `gtp`."""

import io
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path

from multigame import api
from multigame.config.validate import require_simulations
from multigame.console import compile_notice
from multigame.errors import require
from multigame.evaluation.tasks import find_task
from multigame.files import require_writable
from multigame.model.card import read_card
from multigame.model.locate import locate
from multigame.rules.sgf import is_square_go
from multigame.rules.state import BLACK, WHITE
from multigame.rules.task import Task

PLAYED_FOLDER = Path("runs/played")


def _task(options: Namespace) -> Task:
    """Checked against the model, before torch is waited for."""
    require_simulations(options.simulations)
    card = read_card(locate(options.model))
    return card.adapt(find_task(options.task, [card]))


def play(options: Namespace) -> None:
    task, folder = _task(options), options.save or PLAYED_FOLDER
    require_writable(folder)
    from multigame.play.terminal import Terminal

    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    with compile_notice():
        player = api.load(options.model).player(task, options.simulations)
        colour = BLACK if options.colour == "black" else WHITE
        Terminal(player, Path(options.model).absolute().name, colour, folder).run()


def gtp(options: Namespace) -> None:
    task, protocol = _task(options), sys.stdout.buffer
    require(is_square_go(task), f"GTP needs Go on a square board, not {task.description}.")
    from multigame.play.go_engine import GoEngine
    from multigame.play.gtp import serve

    with redirect_stdout(sys.stderr), compile_notice():
        engine = GoEngine(api.load(options.model), task, options.simulations)
        serve(engine, sys.stdin.buffer, protocol)
