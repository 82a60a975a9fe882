"""Run under torchrun: trains, and leaves what each rank alone knows in rank0.pt, rank1.pt, ..."""

import sys

import torch

import multigame
from multigame.training import checkpoint


def save_and_tell(module, save=checkpoint.save):
    save(module)
    network, rounds = module.network, module.rounds
    actors = rounds.crew.actors
    seen = {
        "weights": network.state_dict(),
        "games": [each.positions.moves(i) for each in actors for i in range(len(each.slots))],
        "pools": {name: pool.latest().tobytes() for name, pool in rounds.pools.items()},
        "batch": rounds.batches(0)[0][1].policy.tobytes(),
    }
    torch.save(seen, f"rank{rounds.ranks.index}.pt")


if __name__ == "__main__":
    checkpoint.save = save_and_tell
    multigame.train(sys.argv[1:], out="run")
