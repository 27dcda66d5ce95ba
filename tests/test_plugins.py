import pytest

PLUGIN = '''
from evalsuite import Result, Trial, check, reporter, target

@check
def cites(trial: Trial, *, prefix: str = "T-", times: int = 1) -> Result:
    """The answer names a ticket.

    prefix: What a ticket starts with. Example: BUG-
    """
    return Result(passed=trial.output.count(prefix) >= times, reason=f"looked for {prefix}")

@check(name="graded")
async def anything(trial):
    return {"a": 0.7, "b": float("nan"), "c": "text"}.get(trial.sample.id) or 1 / 0

@target
def parrot(prefix: str):
    return lambda question: prefix + question

@reporter
def tally(run):
    return f"{run.summary['suite']}: {len(list(run.trials()))}"

@reporter
def counts(run):
    return run.summary["counts"]
'''


def test_checks_targets_and_reporters(project):
    project.write("mine.py", PLUGIN)
    samples = [{"id": name, "input": "7"} for name in "abcd"]
    outcome = project.run(
        {"plugins": ["mine"], "target": {"parrot": "BUG-"}, "samples": samples, "checks": [{"cites": "BUG-"}, "graded"]}
    )
    assert outcome.statuses == {"a": "pass", "b": "error", "c": "error", "d": "error"}
    assert outcome.trials["a"]["score"] == 0.85
    assert project.call("report", "out1", "--suite", "suite.yaml", "--format", "tally").out == "suite: 4"
    assert "not text or bytes" in project.call("report", "out1", "--suite", "suite.yaml", "--format", "counts").err
    exported = project.call("report", "out1", "--suite", "suite.yaml", "--format", "tally", "--out", "out1/run.json")
    assert exported.code == 2 and "would write over" in exported.err
    assert "What a ticket starts with." in project.call("checks", "cites", "--suite", "suite.yaml").out
    assert '"cites"' in project.call("schema", "suite.yaml").out


def test_options_reach_a_check_however_it_takes_them(project):
    project.write(
        "mine.py",
        """
        import functools
        from evalsuite import Result, check

        def logged(function):
            return functools.wraps(function)(lambda *args, **options: function(*args, **options))

        def make(mark):
            @check(name="closed")
            def inner(trial, *, word: str = "default", other: str = "kept"):
                return Result(True, reason=mark + word + other)
            return inner

        closed = make("!")

        @check
        def positional(trial, word: str = "default"):
            return Result(True, reason=word)

        @check
        @logged
        def wrapped(trial, *, word: str = "default"):
            return Result(True, reason=word)
        """,
    )
    checks = [{"closed": "a"}, {"closed": "b"}, "closed", {"positional": "c"}, {"wrapped": "d"}, "wrapped"]
    outcome = project.run(
        {"plugins": ["mine.py"], "target": "recorded", "samples": [{"id": "x", "output": "y"}], "checks": checks}
    )
    reasons = [check["reason"] for check in outcome.checks("x").values()]
    assert reasons == ["!akept", "!bkept", "!defaultkept", "c", "d", "default"]


def test_a_check_reads_any_column_of_the_sample_by_name(project):
    project.write(
        "mine.py",
        """
        from evalsuite import Result, check

        @check
        def seen(trial):
            sample = trial.sample
            found = [sample.id, sample.place, sample["line"], sample.team, sample.expected, sample.get("other", "-")]
            return Result(True, reason=repr([*found, "place" in sample, dict(sample)["output"], hasattr(sample, "x")]))
        """,
    )
    project.write("rows.jsonl", [{"id": "a", "output": "hi", "place": "Oslo", "line": 7}])
    suite = {"plugins": ["mine.py"], "vars": {"team": "B"}, "target": "recorded", "samples": "rows.jsonl"}
    outcome = project.run(suite | {"checks": ["seen"]}, code=0)
    assert outcome.checks("a")["seen"]["reason"] == repr(["a", "Oslo", 7, "B", None, "-", True, "hi", False])


def test_an_installed_package_registers_through_its_entry_point(project):
    project.write("site/installed.py", PLUGIN)
    project.write("site/installed-1.dist-info/METADATA", "Name: installed\nVersion: 1\n")
    project.write("site/installed-1.dist-info/entry_points.txt", "[evalsuite.plugins]\nmine = installed\n")
    project.env["PYTHONPATH"] = str(project.folder / "site")
    project.run({"target": "recorded", "samples": [{"output": "T-1"}], "checks": ["cites"]}, code=0)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("from evalsuite import check\n@check\ndef equals(trial): return True", "same name as a built-in"),
        ("from evalsuite import check\n@check\ndef a(trial, *, weight=1): return True", "option `weight`"),
        ("x = (", "mine.py:1"),
        ("import not_installed_anywhere", "Install what provides"),
        ("raise SystemExit(0)", "SystemExit"),
        ("x = 1", "has no check"),
    ],
)
def test_a_broken_plugin_is_a_clear_error(project, code, words):
    project.write("mine.py", code)
    suite = {"plugins": ["mine.py"], "target": "recorded", "samples": [{"output": "x"}], "checks": ["non_empty"]}
    assert words in project.run(suite, code=2).err
