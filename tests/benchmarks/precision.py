"""The default back end against float32: `python -m tests.benchmarks.precision MODEL [TASK...]`."""

import sys

import multigame
from multigame.evaluation.match import Pairing, play_matches
from multigame.evaluation.players import NetworkPlayer
from multigame.evaluation.tasks import find_task
from multigame.model import hardware
from multigame.model.inference import Inference, Sample
from multigame.model.threads import Threads, default_threads

GAMES, SIMULATIONS = 1000, 16


def main(name, *tasks):
    model = multigame.load(name)
    for task_name in tasks or model.card.tasks:
        task = model.card.adapt(find_task(task_name, [model.card]))
        sides = [Inference(model.network, task, precision) for precision in ("auto", "float32")]
        sample = Sample.from_random_games(task)
        players = [NetworkPlayer(task, side.refresh(sample), SIMULATIONS) for side in sides]
        with Threads(default_threads(hardware.default_accelerator())) as threads:
            (result,) = play_matches(players, [Pairing(0, 1, 0)], task.game, GAMES, threads)
        low, high = result.interval
        print(f"{task_name}: {sides[0].name} scores {result.score:.1%}, {low:.1%} to {high:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
