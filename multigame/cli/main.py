"""The `multigame` command. Each subcommand imports what it needs, so `--help` is instant."""

import pkgutil
import sys
from collections.abc import Sequence

from multigame.cli.parser import HYDRA_COMMANDS, make_parser
from multigame.errors import UserError

USER_ERROR_STATUS = 2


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
    pkgutil.resolve_name(f"multigame.cli.{options.runner}")(options)


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        run(sys.argv[1:] if arguments is None else arguments)
    except UserError as error:
        print(f"multigame: {error}", file=sys.stderr)
        raise SystemExit(USER_ERROR_STATUS) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
