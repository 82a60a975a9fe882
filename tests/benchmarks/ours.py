"""This project, on its default back end and with its profile's games in flight."""

import numpy as np
import torch

from multigame.config.schema import SearchConfig
from multigame.evaluation.tasks import find_task
from multigame.model import hardware
from multigame.model.card import Architecture, Card
from multigame.model.inference import Inference, Sample
from multigame.model.network import Network
from multigame.model.threads import Threads, default_threads
from multigame.rules.positions import Positions
from multigame.search.search import Search
from multigame.search.turning import with_symmetries
from multigame.training.scale import CPU_PROFILE, GPU_PROFILE
from tests.benchmarks.cases import ROOT_MOVES, SIMULATIONS, calls_per_second


def no_network(task, rows):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(rows, task.game.actions)).astype(np.float32)
    values = rng.uniform(-1, 1, rows).astype(np.float32)
    return lambda planes, _: (logits[: len(planes)], values[: len(planes)])


def measure(case):
    task, device = find_task(case.task), hardware.default_accelerator() if case.blocks else "cpu"
    threads = Threads(default_threads(device))
    games = (CPU_PROFILE if device == "cpu" else GPU_PROFILE).games // threads.count
    result = {"batch": games * threads.count, "precision": "none"}
    evaluator = no_network(task, games * ROOT_MOVES)
    if case.blocks:
        torch.manual_seed(0)
        card = Card(Architecture(case.channels, case.blocks)).including([task])
        inference = Inference(Network(card, 0.5).to(device), task, graph_threads=threads.count)
        planes, scalars, _ = sample = Sample.from_random_games(task)
        evaluator, rows = inference.refresh(sample), np.arange(games * ROOT_MOVES) % len(planes)
        inputs = planes[rows], scalars[rows]
        rates = threads.map(calls_per_second, [lambda: evaluator(*inputs)] * threads.count)
        result |= {"precision": inference.name, "network_alone": sum(rates) * len(rows)}
        evaluator = with_symmetries(evaluator, task)

    def one_thread(index):
        positions, numbers = Positions.start(task.game, games), np.arange(games)
        seeds = (index * games + numbers).astype(np.uint64)
        positions.restart(numbers, task.game.initial(), [case.opening_moves] * games, seeds)
        config = SearchConfig(simulations=SIMULATIONS, root_moves=ROOT_MOVES)
        search = Search(task, config, games, explore=True)

        def once():
            search.simulations = search.evaluations = 0
            search.use(evaluator)(positions, seeds)  # Every search starts with an empty cache.

        return calls_per_second(once) * np.array([search.simulations, search.evaluations])

    simulations, evaluations = sum(threads.map(one_thread, range(threads.count)))
    return result | {"simulations": simulations, "evaluations": evaluations}
