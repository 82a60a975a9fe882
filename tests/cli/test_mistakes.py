"""A mistake gives one short message that names the bad value, and leaves nothing behind."""

import shlex
import subprocess
import sys

import pytest

from multigame.cli.main import main

MISTAKES = {
    "train": ["Name the tasks", "connect4"],
    "train tasks=go8": ["'go8'", "go7"],
    "train tasks=[go7,chess]": ["'chess'", "hex7"],
    "train -m tasks=go5,go8": ["'go8'"],
    "train -m tasks=go5 optim.lr=0.1,-1": ["optim.lr", "-1"],
    "train tasks=go5 seed=1,2": ["seed=1,2", "-m"],
    "train task=go5": ["'task'", "tasks"],
    "train tasks=go5 optim.lrr=1": ["optim.lrr", "lr,"],
    "train tasks=go5 +optim.lrr=1": ["optim.lrr", "lr,"],
    "train tasks=go5 budgett.minutes=1": ["budgett", "budget,"],
    "train tasks=go5 tasks.go5.wieght=1": ["wieght", "weight"],
    "train tasks=go5 tasks.go5.rules.comi=1": ["'comi'", "komi"],
    "train tasks=go5 tasks.go7.rules.komi=1": ["'go7'", "go5"],
    "train tasks=go5 tasks.go7.weight=1": ["go7"],
    "train tasks=go5 optim.lr=fast": ["optim.lr", "'fast'"],
    "train tasks=go5 optim.lr=nan": ["optim.lr", "nan"],
    "train tasks=go5 optim=3": ["optim"],
    "train tasks=go5 wandb.tags=a": ["wandb.tags"],
    "train tasks=go5 budget.positions=0": ["budget.positions", "above 0"],
    "train tasks=go5 search.algorithm=minimax": ["'minimax'", "gumbel, puct"],
    "train tasks=go5 model=huge": ["'huge'", "tiny"],
    "train tasks=go5 model.attention=true model.channels=20": ["channels=20", "16"],
    "train tasks=go5 trainer.accelerator=cuda trainer.devices=99": ["99", "GPUs"],
    "train tasks=go5 hydra.run.dir=tasks/typo.yaml/run": ["not a folder"],
    "train tasks=go5 eval.tasks=hex7": ["no head for hex"],
    "train tasks=[go5,hex7] tasks.hex7.head=go": ["head 'go'"],
    "train tasks=go5 tasks.go5.head=training": ["'training'"],
    "train tasks=go5 go7": ["'go7'", "KEY=VALUE"],
    "train experiment=nothing": ["'nothing'", "go_to_komi"],
    "train experiment=typo": ["optim.lrr"],
    "train tasks=typo": ["typo.yaml", "'rule'", "rules"],
    "train tasks=twice": ["twice.yaml", "'rows'", "line 4"],
    "train tasks=unreadable": ["unreadable.yaml", "line 1"],
    "train tasks=go9 tasks.go9.rules.rows=20": ["go9", "20", "2 to 19"],
    "train tasks=go9 tasks.go9.rules.komi=0.3": ["0.3", "0.5"],
    "train +tasks.x={game:mnk,rules:{rows:3,columns:3,k:4}}": ["3×3", "not 4"],
    "train +tasks.x={game:chess}": ["'chess'", "breakthrough"],
    "train tasks=go5 transfer=frozen": ["source="],
    "finetune tasks=hex7": ["source="],
    "finetune tasks=hex7 source=nowhere": ["'nowhere'", "run folder"],
    "finetune tasks=hex7 source=tasks": ["'tasks' holds no model.safetensors"],
    "finetune tasks=hex7 source=tasks/typo.yaml": ["not a whole safetensors file"],
    "finetune tasks=hex7 source=SOURCE model=small": ["does not fit", "channels=32", "16"],
    "finetune tasks=hex7 source=SOURCE model.attention=true": ["does not fit", "attention"],
    "finetune tasks=hex7 source=SOURCE transfer=thawed": ["'thawed'", "frozen"],
    "finetune tasks=hex7 source=SOURCE transfer.freeze=[trnk.*]": ["'trnk.*'", "trunk.shared.0.*"],
    "finetune tasks=hex7 source=SOURCE transfer.freeze_blocks=3": ["0 to 2", "not 3"],
    "finetune tasks=go7 source=SOURCE transfer.freeze=[*]": ["nothing to train"],
    "train experiment=go_to_komi budget.minutes=1": ["budget.positions"],
    "train experiment=go_to_komi study.seeds=0": ["study.seeds", "not 0"],
    "train experiment=go_to_komi study.sedes=2": ["study.sedes", "seeds"],
    "train experiment=go_to_komi study.targets=[komi8]": ["'komi8'", "komi7"],
    "train experiment=go_to_komi study.arms.full.source=og": ["'og'", "go_no_planes"],
    "train experiment=go_to_komi study.arms.full.overrides=[x]": ["'x'"],
    "train experiment=freeze_depth study.sources.go.overrides=[] model.blocks=2 study.seeds=1": [
        "freeze_blocks",
        "not 3",
    ],
    "train experiment=continual study.reuse=[nowhere] study.seeds=1": ["'nowhere'"],
    "train -m experiment=continual seed=0,1": ["cannot be swept"],
    "report nowhere": ["'nowhere'"],
    "report tasks": ["no run", "'tasks'"],
    "report SOURCE --baseline=best": ["'best'", "default"],
    "report SOURCE --panel=tasks": ["'tasks' holds no saved panel"],
    "report SOURCE --games=0": ["not 0"],
    "resume nowhere": ["'nowhere'"],
    "resume SOURCE budget.minuts=3": ["budget.minuts", "minutes"],
    "match random random --task go8": ["'go8'", "go7"],
    "match random rollout:x --task go5": ["'rollout:x'"],
    "match random randon --task go5": ["'randon'", "random, rollout:N or gtp:"],
    "match random random --task go5 --games 0": ["games", "not 0"],
    "match SOURCE random --task hex7": ["no head for hex", "connect4, go"],
}


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_is_named_before_any_work_starts(line, source, workdir, capsys):
    files = {
        "tasks/typo.yaml": "game: go\nrule: {rows: 5}",
        "tasks/twice.yaml": "game: go\nrules:\n  rows: 5\n  rows: 7",
        "tasks/unreadable.yaml": "game: [",
        "experiments/typo.yaml": "optim: {lrr: 1}",
    }
    for name, text in files.items():
        (workdir / name).parent.mkdir(exist_ok=True)
        (workdir / name).write_text(text)
    before = set(workdir.rglob("*"))
    with pytest.raises(SystemExit, match="2"):
        main([each.replace("SOURCE", str(source)) for each in shlex.split(line)])
    output, message = capsys.readouterr()
    assert not output and message.count("\n") == 1 and len(message) < 400
    assert all(each in message for each in MISTAKES[line]), message
    assert set(workdir.rglob("*")) == before


@pytest.mark.parametrize(
    "line", ["--help", "list", "train --help", "train tasks=go8", "train tasks=go5 seed=-1"]
)
def test_help_and_mistakes_do_not_wait_for_torch(line, workdir):
    python = [sys.executable, "-X", "importtime", "-m", "multigame", *line.split()]
    imports = subprocess.run(python, capture_output=True, text=True).stderr
    assert "multigame.cli" in imports and " torch\n" not in imports
    assert "Traceback" not in imports
