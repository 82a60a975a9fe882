"""`resume` and `report`."""

from argparse import Namespace

from multigame import api


def resume(options: Namespace) -> None:
    api.resume(options.folder, options.overrides)


def report(options: Namespace) -> None:
    named = ("out", "baseline", "panel", "games", "simulations")
    print(api.report(*options.folders, **{name: getattr(options, name) for name in named}))
