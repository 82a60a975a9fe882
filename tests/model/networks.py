import torch

from multigame.model.card import Architecture, Card
from multigame.model.inference import Sample
from multigame.model.network import OUTPUT_GAIN, Network, stack_inputs


def random_network(*tasks, attention=False, sharing="shared", blocks=2):
    """One in which every layer matters, and whose outputs depend clearly on its inputs."""
    torch.manual_seed(0)
    card = Card(Architecture(16, blocks, attention, sharing)).including(list(tasks))
    network = Network(card, branch_gain=0.5).requires_grad_(False)
    for name, tensor in network.named_parameters():
        if name.endswith(("offset_bias", "bias")):
            tensor.normal_(std=0.2)
        elif name.endswith(("moves.weight", "outcome.weight")):
            tensor.mul_(1.7 / OUTPUT_GAIN)
    return network


def inputs_of(task):
    planes, scalars, _ = Sample.from_random_games(task)
    return stack_inputs(torch.from_numpy(planes), torch.from_numpy(scalars))
