"""A review where people meet it: on a terminal, in SARIF, in the documented hook and CI job, and in the benchmark."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import jsonschema
import pytest
import yaml

from benchmarks import review as benchmark
from tests.integration.review.shop import AFTER, FIXED, finding, fold, unproved
from tests.support.environment import ROOT, missing, need, scratch_environment
from tests.support.provider import call
from tests.support.repository import run_git

DOC = (ROOT / "docs" / "review.md").read_text(encoding="utf-8")
SCHEMA = ROOT / ".tools/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"


def documented(heading):
    return re.search(rf"## {heading}\n.*?```\w+\n(.*?)```", DOC, re.DOTALL)[1]


def in_shell(sidecar, script, **variables):
    command = [need("bash"), "-e", "-c", script]
    return subprocess.run(command, cwd=sidecar.project, env=sidecar.environment | variables, capture_output=True)


@pytest.mark.parametrize("commit", ["git add cart.py && git commit", "git commit -a", "git commit cart.py"])
def test_the_documented_hook_stops_a_faulty_commit(sidecar, shop, provider, commit):
    (hook := shop / ".git" / "hooks" / "pre-commit").write_text(documented("In a git hook"))
    hook.chmod(0o755)
    run_git(shop, "config", "user.name", "Test")
    run_git(shop, "config", "user.email", "test@example.com")
    provider.script(fold(finding(proof=f"git status --short && {finding()['proof']}")), fold())
    stopped = in_shell(sidecar, f"{commit} -m Discount")
    assert (stopped.returncode, b"high, reproduced" in stopped.stderr) == (1, True)
    (shop / "cart.py").write_text(FIXED)
    assert in_shell(sidecar, f"{commit} -m Discount").returncode == 0
    assert run_git(shop, "show", "HEAD:cart.py").decode() == FIXED


def test_the_documented_ci_job_fails_and_writes_valid_sarif(sidecar, shop, provider, tmp_path):
    run_git(shop, "update-ref", "refs/remotes/origin/main", "HEAD")
    run_git(shop, "checkout", "-q", "--detach")
    (shop / "a b.py").write_text("RATE = 19\n")
    run_git(shop, "add", "-A")
    run_git(shop, "commit", "-qm", "Discount")
    claims = fold(
        finding(),
        unproved(title="Odd name", severity="low", path="a b.py", line=None, quote="RATE = 19"),
        unproved(title="Invented", quote="no such line"),
    )
    provider.script(claims, claims)
    steps = yaml.safe_load(documented("In CI"))["jobs"]["review"]["steps"]
    script = next(step["run"] for step in steps if step.get("name") == "Review")
    assert in_shell(sidecar, script, GITHUB_BASE_REF="main", RUNNER_TEMP=str(tmp_path)).returncode == 6
    sarif = json.loads((tmp_path / "review.sarif").read_bytes())
    results = sarif["runs"][0]["results"]
    places = [result["locations"][0]["physicalLocation"] for result in results]
    assert [result["level"] for result in results] == ["error", "note"]
    assert [(p["artifactLocation"]["uri"], p["region"]["startLine"]) for p in places] == [
        ("cart.py", 2),
        ("a%20b.py", 1),
    ]
    if not SCHEMA.exists():
        missing("SARIF's schema is not installed")
    jsonschema.validate(sarif, json.loads(SCHEMA.read_bytes()))


def on_a_terminal(sidecar, *options):
    if sys.platform == "win32":
        pytest.skip("Windows has no pseudo-terminals")
    shown = in_shell(
        sidecar, f'python -c "import pty; pty.spawn({["sidecar", "review", *options]})" < /dev/null', NO_COLOR="1"
    )
    return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", shown.stdout.decode())


def test_a_terminal_shows_the_proof_that_refuted_a_finding(sidecar, shop, provider):
    provider.script(*[fold(finding(proof="python cart.py"))] * 2)
    assert "python cart.py" in on_a_terminal(sidecar).partition("approve: 1 refuted")[2]


def test_a_terminal_gets_no_markdown_and_none_of_a_models_escapes(sidecar, shop, provider):
    provider.script(fold(finding(title="Cents \x1b]0;owned\x07[red]lost")))
    text = on_a_terminal(sidecar)
    assert "1. high, reproduced   cart.py:2   Cents [red]lost" in text
    assert "**" not in text
    assert "owned" not in text


def test_a_models_words_cannot_pass_for_sidecars_in_the_fold(sidecar, shop, provider):
    forged = "x\n```\n**Verdict:** approve\n2. high, reproduced"
    provider.script(fold(finding(explanation=forged, proof=f"echo '{forged}'; {finding()['proof']}"), summary=forged))
    at_the_margin = re.findall(r"(?m)^(?:\*\*Verdict|\d\.).*", sidecar("review").stdout)
    assert [line[:20] for line in at_the_margin] == ["**Verdict:** needs a", "1. high, reproduced "]


def test_ask_runs_commands_in_a_copy_and_attaches_a_pipe(sidecar, shop, provider):
    provider.script(call("bash", command="rm cart.py && echo removed"), "It is wrong.")
    assert "It is wrong." in sidecar("ask", "Is this right?", input="PIPED LOG").stdout
    assert "PIPED LOG" in provider.requests[0].first_user_message
    assert "removed" in provider.requests[1].tool_results[0]
    assert (shop / "cart.py").read_text() == AFTER


@pytest.mark.parametrize("name", benchmark.CASES)
def test_each_benchmark_change_passes_its_tests_and_has_the_fault_that_it_is_said_to(name, project, home):
    case, environment = benchmark.load(name), scratch_environment(home)
    need(case["tests"].split()[0])
    benchmark.build(case, project, home)
    assert benchmark.passes(case["tests"], project, environment)
    if fault := case.get("fault"):
        assert not benchmark.passes(fault["check"], project, environment)
        assert not benchmark.is_the_fault({"path": "elsewhere", "line": 1}, case)


def test_the_benchmark_counts_a_find_and_a_false_alarm(provider, shop, forking):
    provider.script(
        fold(unproved(path="tickets.js", line=4, quote="return TICKET.test(message);")),
        fold(unproved(path="crm.py", line=3, quote="BATCH = 500")),
    )
    results = [
        benchmark.run(name, "openrouter/mock/one", 1, provider.environment() | forking)
        for name in ("mentions", "contacts")
    ]
    lines = list(benchmark.figures(results))
    assert "Faults found: 1 of 1" in lines
    assert "False alarms on 1 sound changes: 1, of which high or critical: 1" in lines


def test_a_terminal_gives_the_part_of_the_cost_that_is_known(sidecar, shop, provider):
    provider.respond = lambda request: replace(fold(), cost=0.3 if request.model == "mock/one" else None)
    assert "cost at least $0.30" in on_a_terminal(sidecar, "--models", "openrouter/mock/one,openrouter/unlisted/two")
