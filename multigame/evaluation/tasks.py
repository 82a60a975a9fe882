"""Which task a name means, when models that store tasks are at hand."""

from collections.abc import Sequence

from multigame.config.files import read_task, task_files
from multigame.errors import require, unknown
from multigame.model.card import Card
from multigame.rules.task import Task


def find_task(name: str, cards: Sequence[Card] = ()) -> Task:
    """The rules that the models trained with. If they have none, or disagree, the task's file."""
    stored = [card.tasks[name] for card in cards if name in card.tasks]
    if stored and all((c.game, c.rules) == (stored[0].game, stored[0].rules) for c in stored):
        return Task.build(name, stored[0])
    files = task_files()
    if name not in files:
        require(
            not stored,
            f"The models store different rules for '{name}'. Write tasks/{name}.yaml to choose.",
        )
        raise unknown("task", name, {*files, *(each for card in cards for each in card.tasks)})
    return Task.build(name, read_task(files[name]))
