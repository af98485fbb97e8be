import pytest


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("trace-bench compare x", "compare: an argument is missing"),
        ("trace-bench compare x y z", "argument: z"),
        ("trace-completions fish", "one of bash, zsh, powershell"),
        ("trace-calibrate", "an argument is missing"),
        ("traces --since", "--since requires"),
    ],
)
def test_a_usage_error_names_its_cause(machine, line, cause):
    assert cause in machine.run(*line.split()).err
