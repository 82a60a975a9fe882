"""Small runs, and reading back what they leave."""

import json
import struct
import subprocess
import sys

from safetensors.numpy import load_file

import multigame

QUICK = ["model=tiny", "budget.positions=2000", "search.simulations=4", "eval.games=0"]
COMMAND = [sys.executable, "-m", "multigame"]


def quick_train(folder, *overrides):
    return multigame.train(*QUICK, "trainer.accelerator=cpu", *overrides, out=folder)


def command(*arguments, **options):
    """Run `multigame` in a process of its own."""
    line = [*COMMAND, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=400, **options)


def tensors(path):
    """The raw bytes of each tensor in a weights file, so that equal means bit-identical."""
    return {name: array.tobytes() for name, array in load_file(path).items()}


def changed(before, after):
    """The tensors that two weights files both have, with different values."""
    one, other = tensors(before), tensors(after)
    return {name for name in one.keys() & other.keys() if one[name] != other[name]}


def wandb_records(path):
    """The records of an offline W&B run: a LevelDB-style log in blocks of 32 KiB."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, at, parts, block, header = path.read_bytes(), 7, b"", 32768, struct.Struct("<IHB")
    while at + header.size <= len(data):
        if block - at % block < header.size:
            at += block - at % block
            continue
        _, length, kind = header.unpack_from(data, at)
        at += header.size + length
        parts += data[at - length : at]
        if kind in (1, 4):  # A whole record, or the last part of one.
            yield Record.FromString(parts)
            parts = b""


def wandb_values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}
