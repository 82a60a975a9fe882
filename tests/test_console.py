from multigame.console import counting


def test_a_log_gets_a_line_for_each_step(capsys):
    with counting(2) as advance:
        advance("[full] on go7")
        advance("scratch on go7")
    out, err = capsys.readouterr()
    assert out == ""
    assert [line.strip() for line in err.splitlines()] == [
        "1/2  [full] on go7",
        "2/2  scratch on go7",
    ]
