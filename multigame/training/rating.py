"""A run's strength as it goes: against the ladder, on solved positions and on held-out records."""

from multigame.evaluation import solved
from multigame.evaluation.ladder import climb
from multigame.evaluation.players import NetworkPlayer
from multigame.training.metrics import for_task
from multigame.training.plan import Plan
from multigame.training.progress import Metrics
from multigame.training.rounds import Rounds

MAX_RATING_SHARE = 0.09  # Of the run's time. The last round is rated regardless.
LADDER_POSITIONS_PER_GAME = 300  # A ladder game takes about as long as this much self-play.
SOLVED_PER_GAME = 10  # Of each set, for each of `eval.games`.


def solved_positions(plan: Plan) -> dict[str, list[solved.Solved]]:
    """The first few of each set, for the tasks that have a file of them."""
    most = SOLVED_PER_GAME * plan.config.eval.games
    return {
        task.name: solved.read_solved(path, task.game, most)
        for task in plan.trained + plan.rated
        if most and (path := solved.default_file(task))
    }


class Rating:
    def __init__(self, rounds: Rounds) -> None:
        self.rounds, self.plan, self.config = rounds, rounds.plan, rounds.config.eval
        self.solved = solved_positions(self.plan) if rounds.ranks.index == 0 else {}

    def is_affordable(self) -> bool:
        """Whether this rating and the last one together stay within their share of the run."""
        progress = self.rounds.progress
        past, games = (
            progress.rating_seconds,
            self.config.games * len(self.plan.trained + self.plan.rated),
        )
        guess = games * LADDER_POSITIONS_PER_GAME * progress.seconds / progress.positions
        expected, allowed = past[-1] if past else guess, MAX_RATING_SHARE * progress.seconds
        so_far = sum(past) + expected <= allowed
        return so_far and sum(past) + 2 * expected <= allowed / self.rounds.fraction

    def strengths(self) -> Metrics:
        threads, row = self.rounds.crew.threads, Metrics()
        for task in self.plan.trained + self.plan.rated:
            player = NetworkPlayer(task, self.rounds.evaluator(task), self.config.simulations)
            figures = climb(player, task, self.config.games, threads)
            if positions := self.solved.get(task.name):
                figures["mistake_rate"] = solved.score(
                    player, task.game, positions, threads
                ).mistake_rate
            row |= for_task(task.name, figures)
        strengths = [float(row[f"{task.name}/strength"]) for task in self.plan.targets]
        return row | {"strength": sum(strengths) / len(strengths)}

    def accuracies(self) -> Metrics:
        return {
            f"{name}/move_accuracy": library.accuracy(self.rounds.evaluator(library.task))
            for name, library in self.rounds.libraries.items()
            if library.held_out
        }
