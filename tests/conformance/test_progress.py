import io

from rich.console import Console

from dynacheck.conformance.cli.progress import watching
from support import wait_until


def test_a_pipe_hears_of_the_target_while_one_step_runs():
    pipe = io.StringIO()
    with watching(Console(file=pipe), silence=0.01) as watch:
        watch.announce("mine", "replaying", "3 cases")
        wait_until(lambda: pipe.getvalue().count("mine, replaying (3 cases)\n") >= 3)


def test_a_pipe_gets_no_line_for_each_new_figure():
    pipe = io.StringIO()
    with watching(Console(file=pipe)) as watch:
        for target, figures in [("a", "1"), ("a", "2"), ("b", "3")]:
            watch.announce(target, "sweeping", figures)
    assert [line.partition("] ")[2] for line in pipe.getvalue().splitlines()] == ["a, sweeping (1)", "b, sweeping (3)"]
