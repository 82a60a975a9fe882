"""AlphaGo Zero's gate: self-play keeps its weights until new ones beat them."""

import copy

from multigame.config.schema import Config
from multigame.evaluation.match import Pairing, play_matches
from multigame.evaluation.players import NetworkPlayer
from multigame.model.inference import Inference, Sample
from multigame.model.network import Network
from multigame.model.threads import Threads
from multigame.rules.task import Task
from multigame.training.signals import StopFlag


class Gate:
    def __init__(self, network: Network, config: Config, stop: StopFlag) -> None:
        self.network, self.config, self.stop = network, config, stop
        self.champion = copy.deepcopy(network)

    def challenge(self, samples: list[tuple[Task, Sample]], seed: int, threads: Threads) -> float:
        """The new weights' score against the champion: the mean over the tasks."""
        config, scores = self.config, []
        for task, sample in samples:
            evaluators = (
                Inference(network, task, config.selfplay.precision).refresh(sample)
                for network in (self.network, self.champion)
            )
            players = [
                NetworkPlayer(task, self.stop.guard(each), config.search.simulations)
                for each in evaluators
            ]
            games, pairings = config.selfplay.gate_games, [Pairing(0, 1, seed)]
            scores.append(play_matches(players, pairings, task.game, games, threads)[0].score)
        return sum(scores) / len(scores)

    def promote(self) -> None:
        self.champion.load_state_dict(self.network.state_dict())
