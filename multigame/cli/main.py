"""The `multigame` command. Each subcommand imports what it needs, so `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from multigame.config.schema import MATCH_GAMES, MATCH_SIMULATIONS
from multigame.errors import UserError

HYDRA_COMMANDS = {
    "train": "train a model or run a study, from Hydra overrides; -m sweeps",
    "finetune": "the same, starting from source=MODEL",
}
USER_ERROR_STATUS = 2


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "multigame", description="Multi-task transfer learning in AlphaZero."
    )
    parser.add_argument("--version", action="version", version=version("multigame"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, text in HYDRA_COMMANDS.items():
        commands.add_parser(name, help=text)

    resume = commands.add_parser("resume", help="continue a stopped run, sweep or study")
    resume.add_argument("folder", type=Path, metavar="RUN_OR_SWEEP")
    resume.add_argument("overrides", nargs="*", metavar="KEY=VALUE")

    match = commands.add_parser("match", help="play two players against each other")
    match.add_argument(
        "players",
        nargs=2,
        metavar="PLAYER",
        help="a run folder, a weights file, wandb:ENTITY/PROJECT/NAME:ALIAS, random or rollout:N",
    )
    match.add_argument("--task", required=True, help="a task with a file, or stored in a model")
    match.add_argument("--games", type=int, default=MATCH_GAMES, help="default: %(default)s")
    match.add_argument(
        "--simulations",
        type=int,
        default=MATCH_SIMULATIONS,
        help="per move of a model; 0 plays the bare policy (default: %(default)s)",
    )
    match.add_argument("--seed", type=int, default=0, help="of the openings and random moves")
    match.add_argument("--json", action="store_true", help="print one JSON object")

    report = commands.add_parser("report", help="rate runs, and write report.html and summary.json")
    report.add_argument("folders", nargs="+", metavar="RUN_OR_SWEEP")
    report.add_argument("--out", metavar="DIR", help="default: report/ in the first folder")
    report.add_argument("--baseline", metavar="ARM", help="its name, or overrides that pick it out")
    report.add_argument(
        "--panel", metavar="DIR", help="use the panel of a folder reported on before"
    )
    report.add_argument("--games", type=int, help="against each member of the panel")
    report.add_argument("--simulations", type=int, help="per move in those games")

    bench = commands.add_parser("bench", help="time self-play and training on this machine")
    bench.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    bench.add_argument("--task", help="default: connect4 and go9")
    bench.add_argument("--seconds", type=float, default=2, help="per measurement (default: 2)")
    bench.add_argument("--json", action="store_true", help="print one JSON object")

    commands.add_parser("list", help="show the games, tasks, planes, experiments and presets")
    return parser


def run(arguments: Sequence[str]) -> None:
    if arguments and arguments[0] in HYDRA_COMMANDS:
        from multigame.cli.train import train

        train(arguments[0], list(arguments[1:]))
        return
    parser = make_parser()
    options, rest = parser.parse_known_args(arguments)
    # argparse takes overrides only from one side of an option.
    if rest and ("overrides" not in options or any(each.startswith("-") for each in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        options.overrides += rest
    if options.command == "resume":
        from multigame.api import resume

        resume(options.folder, options.overrides)
    elif options.command == "report":
        from multigame.api import report

        named = {
            key: value for key, value in vars(options).items() if key not in ("command", "folders")
        }
        print(report(*options.folders, **named))
    elif options.command == "bench":
        from multigame.cli.bench import bench

        bench(options)
    elif options.command == "match":
        from multigame.cli.match import match

        match(options)
    else:
        from multigame.cli.listing import show_all

        show_all()


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        run(sys.argv[1:] if arguments is None else arguments)
    except UserError as error:
        print(f"multigame: {error}", file=sys.stderr)
        raise SystemExit(USER_ERROR_STATUS) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
