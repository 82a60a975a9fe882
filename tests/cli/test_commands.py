import json
import shlex

from multigame.cli.main import main
from tests.helpers import USER_FOLDER
from tests.runs import QUICK, command


def test_match_prints_one_json_object_and_nothing_else(source):
    finished = command("match", source, "random", "--task", "connect4", "--games", 6, "--json")
    result = json.loads(finished.stdout)
    assert list(result) == [
        "games",
        "wins",
        "draws",
        "losses",
        "score",
        "interval",
        "distinct_games",
    ]
    assert result["interval"][0] <= result["score"] == (result["wins"] + result["draws"] / 2) / 6


def test_a_run_ends_with_its_results_and_with_commands_that_work(workdir, capsys):
    task = "+tasks.small={game:mnk,rules:{rows:4,columns:3}}"
    main(["train", *QUICK, task, "eval.games=2", "hydra.run.dir=[red] é"])
    table, _, suggested = capsys.readouterr().out.partition("Next, try:\n")
    assert "small" in table and "strength" in table
    match, finetune, resume = (shlex.split(line)[1:] for line in suggested.splitlines())

    main(match)
    assert "rows=4, columns=3" in capsys.readouterr().out
    main([*finetune, "budget.positions=500", "eval.games=0", "transfer=frozen"])
    introduction = capsys.readouterr().err
    assert "frozen   stem.planes.{legal,own,opponent," in introduction
    assert "new      stem.planes.{goal,opponent_goal,colour}  heads.hex" in introduction
    main(resume)
    assert "4,0" in capsys.readouterr().out


def test_bench_prints_one_json_object_by_task_and_writes_nothing(workdir, capsys):
    main(
        [
            "bench",
            "model=tiny",
            "--task",
            "tictactoe",
            "search.simulations=4",
            "--json",
            "--seconds=0.01",
        ]
    )
    ((name, speeds),) = json.loads(capsys.readouterr().out).items()
    assert name == "tictactoe" and not list(workdir.iterdir())
    per_position = speeds["simulations_per_second"] / speeds["positions_per_second"]
    assert (
        1 < per_position <= 5
        and speeds["evaluations_per_second"] < speeds["simulations_per_second"]
    )


def test_list_shows_the_users_files_beside_ours(monkeypatch, capsys):
    monkeypatch.chdir(USER_FOLDER)
    main(["list"])
    words = capsys.readouterr().out.split()
    assert {"relay", "baton", "go19", "liberties_1", "four_games", "rehearse", "tiny"} <= set(words)
