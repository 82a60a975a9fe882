"""The commands' arguments. Each command names the `MODULE:FUNCTION` of `cli/` that runs it."""

from argparse import ArgumentParser
from importlib.metadata import version
from pathlib import Path

from multigame.config.schema import ENGINE_TIMEOUT, MATCH_GAMES, MATCH_SIMULATIONS, PLAY_SIMULATIONS

HYDRA_COMMANDS = {
    "train": "train a model or run a study, from Hydra overrides; -m sweeps",
    "finetune": "the same, starting from source=MODEL",
}
MODEL = "a run folder, a weights file, base or wandb:ENTITY/PROJECT/NAME:ALIAS"
PLAYER = f"{MODEL}; or random, rollout:N or gtp:COMMAND"
TASK = "a task with a file, or stored in a model"


def make_parser() -> ArgumentParser:
    parser = ArgumentParser("multigame", description="Multi-task transfer learning in AlphaZero.")
    parser.add_argument("--version", action="version", version=version("multigame"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, text in HYDRA_COMMANDS.items():
        commands.add_parser(name, help=text)
    for name, runner, add_arguments, text in (
        ("resume", "runs:resume", _resume, "continue a stopped run, sweep or study"),
        ("match", "match:match", _match, "play two players against each other"),
        ("score", "match:score", _score, "count a player's mistakes in solved positions"),
        ("report", "runs:report", _report, "rate runs, and write report.html and summary.json"),
        ("play", "play:play", _play, "play against a model in the terminal"),
        ("gtp", "play:gtp", _gtp, "be a Go engine, over the Go Text Protocol"),
        ("check-game", "check:check_game", _check_game, "look for faults in a game's rules"),
        ("bench", "bench:bench", _bench, "time self-play and training on this machine"),
        (
            "list",
            "listing:show_all",
            None,
            "show the games, tasks, planes, experiments and presets",
        ),
    ):
        command = commands.add_parser(name, help=text, description=f"{text[0].upper()}{text[1:]}.")
        command.set_defaults(runner=runner)
        if add_arguments:
            add_arguments(command)
    return parser


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _simulations(command: ArgumentParser, default: int) -> None:
    text = "per move of a model; 0 plays the bare policy (default: %(default)s)"
    command.add_argument("--simulations", type=int, default=default, metavar="N", help=text)


def _json(command: ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print one JSON object")


def _for_players(command: ArgumentParser) -> None:
    command.add_argument("--task", required=True, help=TASK)
    _simulations(command, MATCH_SIMULATIONS)
    text = "that a gtp: player has for each command (default: %(default)g)"
    command.add_argument(
        "--timeout", type=float, default=ENGINE_TIMEOUT, metavar="SECONDS", help=text
    )
    _json(command)


def _resume(command: ArgumentParser) -> None:
    command.add_argument("folder", type=_path, metavar="RUN_OR_SWEEP")
    command.add_argument("overrides", nargs="*", metavar="KEY=VALUE")


def _match(command: ArgumentParser) -> None:
    command.add_argument("players", nargs=2, metavar="PLAYER", help=PLAYER)
    _for_players(command)
    command.add_argument("--games", type=int, default=MATCH_GAMES, help="default: %(default)s")
    command.add_argument("--seed", type=int, default=0, help="of the openings and random moves")
    command.add_argument("--save", type=_path, metavar="DIR", help="write each game there")


def _score(command: ArgumentParser) -> None:
    command.add_argument("player", metavar="PLAYER", help=PLAYER)
    _for_players(command)
    text = "with the columns set,moves,best (default: positions/TASK.csv)"
    command.add_argument("--positions", type=_path, metavar="FILE.csv", help=text)


def _report(command: ArgumentParser) -> None:
    command.add_argument("folders", nargs="+", metavar="RUN_OR_SWEEP")
    command.add_argument("--out", metavar="DIR", help="default: report/ in the first folder")
    command.add_argument(
        "--baseline", metavar="ARM", help="its name, or overrides that pick it out"
    )
    command.add_argument(
        "--panel", metavar="DIR", help="use the panel of an earlier report's folder"
    )
    command.add_argument("--games", type=int, help="against each member of the panel")
    command.add_argument("--simulations", type=int, help="per move in those games")


def _opponent(command: ArgumentParser) -> None:
    command.add_argument("model", nargs="?", default="base", metavar="MODEL", help=MODEL)
    _simulations(command, PLAY_SIMULATIONS)


def _play(command: ArgumentParser) -> None:
    _opponent(command)
    command.add_argument("--task", required=True, help=TASK)
    command.add_argument(
        "--colour",
        "--color",
        type=str.lower,
        choices=("black", "white"),
        default="black",
        help="yours; Black moves first (default: %(default)s)",
    )
    command.add_argument("--save", type=_path, metavar="DIR", help="default: runs/played")


def _gtp(command: ArgumentParser) -> None:
    _opponent(command)
    command.add_argument("--task", default="go9", help="the first size and komi (default: go9)")


def _check_game(command: ArgumentParser) -> None:
    command.add_argument("game", metavar="FILE_OR_NAME")
    text = "the model whose planes to compare the game's with (default: base)"
    command.add_argument("--source", default="base", metavar="MODEL", help=text)


def _bench(command: ArgumentParser) -> None:
    command.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    command.add_argument("--task", help="default: connect4 and go9")
    command.add_argument("--seconds", type=float, default=2, help="per measurement (default: 2)")
    _json(command)
