"""`match` and `score`."""

import json
from argparse import Namespace
from dataclasses import asdict

from multigame.console import compile_notice
from multigame.evaluation.entrants import Entrant, task_of
from multigame.evaluation.events import examine, meet


def match(options: Namespace) -> None:
    entrants = [Entrant.of(each, options.timeout) for each in options.players]
    task = task_of(entrants, options.task)
    with compile_notice():
        result = meet(
            entrants, task, options.games, options.simulations, options.seed, options.save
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


def score(options: Namespace) -> None:
    entrant = Entrant.of(options.player, options.timeout)
    task = task_of([entrant], options.task)
    with compile_notice():
        result = examine(entrant, task, options.positions, options.simulations)
    if options.json:
        print(json.dumps(asdict(result)))
        return
    width, (low, high) = max(map(len, result.sets)), result.interval
    for name, rate in result.sets.items():
        print(f"{name:{width}}  {rate:7.2%} of {result.positions[name]:,}")
    print(f"mistakes {result.mistake_rate:.2%}, 95% interval {low:.2%} to {high:.2%}")
