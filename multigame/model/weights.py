"""The weights file: safetensors, with the model's card as JSON in its metadata."""

import json
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
import torch

from multigame.errors import UserError
from multigame.files import write_whole
from multigame.model.card import METADATA_KEY, Card, read_card
from multigame.model.network import Network


def save_weights(network: Network, card: Card, path: Path) -> None:
    tensors = {name: each.cpu().contiguous() for name, each in network.state_dict().items()}
    write_whole(path, safetensors.torch.save(tensors, {METADATA_KEY: json.dumps(asdict(card))}))


def load_weights(path: Path) -> Network:
    with torch.random.fork_rng(devices=[]):  # Loading must not use up the caller's random numbers.
        network = Network(read_card(path))
    try:
        network.load_state_dict(safetensors.torch.load_file(path))
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()
        raise UserError(f"The tensors of {path} do not fit its metadata: {cause}") from None
    return network
