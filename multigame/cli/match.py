"""`match`."""

import json
from argparse import Namespace
from dataclasses import asdict

from multigame.evaluation.entrants import Entrant, meet
from multigame.training.console import compile_notice


def match(options: Namespace) -> None:
    first, second = map(Entrant.of, options.players)
    with compile_notice():
        task, result = meet(
            first, second, options.task, options.games, options.simulations, options.seed
        )
    if options.json:
        print(json.dumps(asdict(result)))
        return
    low, high = result.interval
    print(
        f"{' against '.join(options.players)} at {task.name} ({task.description})\n"
        f"{result.wins} wins, {result.draws} draws, {result.losses} losses in {result.games} games "
        f"({result.distinct_games} distinct)\n"
        f"score {result.score:.1%}, 95% interval {low:.1%} to {high:.1%}"
    )
