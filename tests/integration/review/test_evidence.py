"""Sidecar, and never the model, decides what a finding's evidence is."""

import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

from tests.integration.review.shop import AFTER, FIX, FIXED, LINE, PROOF, finding, fold, unproved
from tests.support.environment import need
from tests.support.program import eventually
from tests.support.provider import HttpError, Reply, call
from tests.support.repository import run_git
from tests.support.transcripts import Transcript


def graded(result):
    return {finding["title"]: finding["evidence"] for finding in result["findings"]}


def test_a_proof_that_fails_and_then_passes_with_its_fix_is_reproduced(sidecar, review, provider, shop):
    provider.script(fold(finding(line=1)))
    result = review("--fail-on", "high", expect=6)
    [found] = result["findings"]
    assert result["verdict"] == "needs-attention"
    assert (found["number"], found["evidence"], found["line"]) == (1, "reproduced", 2)
    assert (found["proof"], found["fix"]) == (PROOF, FIX)
    assert "AssertionError: 17" in found["output"]
    assert len(provider.requests) == 1
    assert (shop / "cart.py").read_text() == AFTER
    timeline = sidecar("replay", result["id"]).stdout
    assert "fails (exit 1) on the reviewed code" in timeline
    assert "passes on the code with the fix" in timeline
    assert sidecar("replay", "--verify").returncode == 0


def test_what_proves_nothing_is_not_reproduced(review, provider):
    reads_the_source = "python -c \"assert 'round' in open('cart.py').read()\""
    claims = fold(
        finding(title="false", proof="false"),
        finding(title="typo", proof="pyhton -c 1"),
        finding(title="grep", proof="grep -q round cart.py"),
        finding(title="reads", proof=reads_the_source),
        finding(title="no fix", fix=None, proof=PROOF + " # no fix"),
        finding(title="bad fix", proof=PROOF + " # bad", fix=[FIX[0] | {"old_string": "nowhere"}]),
        finding(title="outside", proof="test -f ../x", fix=[FIX[0] | {"path": "../cart.py"}]),
        finding(title="passes", proof='python -c "import cart"'),
        unproved(title="invented", quote="return floor(price)"),
    )
    provider.script(claims, claims)
    evidence = graded(review())
    assert (evidence.pop("passes"), evidence.pop("invented")) == ("refuted", "unconfirmed")
    assert evidence == dict.fromkeys(["false", "typo", "grep", "reads", "no fix", "bad fix", "outside"], "located")
    assert len(provider.requests) == 2


def test_a_time_out_proves_nothing(review, provider):
    claim = fold(finding(proof=f"{PROOF} || sleep 600"))
    provider.script(claim, claim)
    [found] = review("--timeout", "0.4")["findings"]
    assert (found["evidence"], found["obstacle"]) == ("located", "timed-out")


def test_the_reviewer_can_correct_or_withdraw_and_loses_nothing(review, provider):
    provider.script(
        fold(
            unproved(title="kept", quote="def total(price, discount):", line=1),
            finding(title="corrected", proof="pyhton"),
            unproved(title="withdrawn", quote="no such line"),
        ),
        fold(finding(title="corrected")),
    )
    result = review()
    assert graded(result) == {"corrected": "reproduced", "kept": "located"}
    assert result["withdrawn"] == ["withdrawn"]
    assert "pyhton: command not found" in provider.requests[1].tool_results[0]


def test_something_missing_may_be_quoted_from_the_removed_lines_or_the_request(review, provider, home, shop):
    claude = Transcript(home, shop).turn("Add a discount, and refuse one above 100.", "Done.")
    provider.script(fold(unproved(title="a", quote="return price"), unproved(title="b", quote="refuse one above 100")))
    found = review(env=claude.shell_environment())["findings"]
    assert [(f["evidence"], f["quotedFrom"]) for f in found] == [("located", "removed"), ("located", "request")]


def test_what_the_reviewer_does_to_its_copy_sways_no_proof(review, provider):
    planted = finding(proof="test ! -f planted && python cart.py")
    provider.script(call("bash", command="touch planted"), fold(planted), fold(planted))
    result = review("--fail-on", "low")
    assert (result["verdict"], result["findings"][0]["evidence"]) == ("approve", "refuted")


def test_the_subject_is_fixed_at_the_start(sidecar, provider, shop):
    hold = threading.Event()
    provider.script(Reply("Let me see.", call("read", path="cart.py").calls, hold=hold), fold(finding()))
    running = sidecar.popen("review")
    provider.wait_for(1)
    (shop / "cart.py").write_text(FIXED)
    hold.set()
    text, _ = running.communicate(timeout=120)
    assert LINE in provider.requests[1].tool_results[0]
    assert "1. high, reproduced `cart.py:2`" in text
    assert "**Changed since it was reviewed:** cart.py" in text


def test_a_staged_review_reads_and_runs_what_is_staged(review, provider, shop):
    run_git(shop, "add", "cart.py")
    (shop / "cart.py").write_text(FIXED)
    (shop / "notes.txt").write_text("Not staged.")
    provider.script(call("bash", command="cat cart.py; ls"), fold(finding()))
    assert review("--staged")["findings"][0]["evidence"] == "reproduced"
    assert LINE in provider.requests[1].tool_results[0]
    assert "notes.txt" not in provider.requests[1].tool_results[0]


def test_no_run_runs_nothing(review, provider):
    provider.script(call("bash", command="echo ran-$((1+1))"), fold(finding()))
    [found] = review("--no-run")["findings"]
    assert (found["evidence"], found["runs"]) == ("located", [])
    assert "ran-2" not in provider.requests[1].tool_results[0]


def test_no_findings_is_an_approval(review, provider):
    provider.script(fold())
    assert review("--fail-on", "low")["verdict"] == "approve"


def test_findings_below_the_threshold_pass(review, provider):
    provider.script(fold(unproved(severity="Medium")))
    assert review("--fail-on", "high")["verdict"] == "needs-attention"


def test_a_model_that_never_folds_has_approved_nothing(review, provider):
    result = review(expect=4)
    assert result["verdict"] == "incomplete"
    assert result["leftOut"] == [{"path": "cart.py", "reason": "unfinished"}]
    assert "the approach is sound" in result["fold"]
    assert len(provider.requests) == 2


def test_a_failure_during_the_correction_keeps_the_findings(review, provider):
    provider.script(fold(finding(), unproved(title="invented", quote="no such line")), HttpError(401))
    result = review(expect=3)
    assert (result["verdict"], result["findings"][0]["evidence"]) == ("incomplete", "reproduced")


def test_a_reviewer_can_be_asked_about_its_findings(sidecar, review, provider):
    provider.script(fold(unproved()), "Because int() truncates.")
    text = sidecar("resume", review()["id"], "--no-ui", "--prompt", "Why?").stdout
    assert "**Verdict:** needs attention: 1 located" in text
    assert "Because int() truncates." in text


def test_a_proof_builds_the_reviewed_source_and_not_the_projects_output(review, provider, shop):
    need("make")
    (shop / ".gitignore").write_text("out\n")
    (shop / "Makefile").write_text("out: cart.py\n\tcp cart.py out\n")
    run_git(shop, "add", "-A")
    (shop / "cart.py").write_text(FIXED)
    (shop / "out").write_text(FIXED)
    provider.script(fold(finding(proof="make -s && cp out built.py && " + PROOF.replace("cart", "built"))))
    assert review("--staged")["findings"][0]["evidence"] == "reproduced"


def test_a_proof_that_runs_old_build_output_refutes_nothing(review, provider, shop):
    (shop / ".gitignore").write_text("dist\n")
    (shop / "dist").mkdir()
    (shop / "dist" / "built.py").write_text(FIXED)
    claim = fold(finding(proof=PROOF.replace("cart", "dist.built")))
    provider.script(claim, claim)
    assert review()["findings"][0]["evidence"] == "located"
    assert "does not run the reviewed code" in provider.requests[1].tool_results[0]


def test_an_editable_install_leads_to_the_reviewed_code_or_nothing_is_settled(sidecar, review, provider, shop, home):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "env"], check=True)
    next(home.glob("env/**/site-packages")).joinpath("shop.pth").write_text(f"{shop}\n")
    path = {"PATH": f"{next(home.glob('env/[bS]*/python*')).parent}{os.pathsep}{sidecar.environment['PATH']}"}
    run_git(shop, "add", "-A")
    (shop / "cart.py").write_text(FIXED)
    provider.respond = lambda request: fold(finding(proof=f"cd / && {PROOF}"))
    assert review("--staged", "--no-sandbox", env=path)["findings"][0]["evidence"] == "located"
    if sys.platform == "linux":
        assert review("--staged", env=path)["findings"][0]["evidence"] == "reproduced"


def test_with_no_sandbox_proofs_run_only_when_asked_for(review, provider, shop, tmp_path):
    (programs := tmp_path / "programs").mkdir()
    for name in ("git", "bash", "cat"):
        (programs / name).symlink_to(need(name))
    without_bwrap = {"PATH": os.pathsep.join([str(programs), str(Path(sys.executable).parent)])}
    run_git(shop, "add", "-A")
    (shop / "cart.py").write_text(FIXED)
    if sys.platform == "linux":
        provider.script(call("read", path="cart.py"), fold(finding()))
        result = review("--staged", env=without_bwrap)
        assert (result["findings"][0]["obstacle"], result["findings"][0]["runs"]) == ("not-run", [])
        assert "no sandbox" in result["fold"]
        assert LINE in provider.requests[1].tool_results[0]
    provider.script(*[fold(finding())] * 3)
    assert review("--staged", "--no-sandbox", env=without_bwrap)["findings"][0]["evidence"] == "reproduced"
    (programs / "cat").unlink()  # The shell cannot read the proof then, which must not count as its passing.
    assert review("--staged", "--no-sandbox", env=without_bwrap)["findings"][0]["evidence"] == "located"


def test_a_fix_keeps_a_secret_that_the_model_saw_as_a_placeholder(sidecar, review, provider, shop):
    token = "ghp_" + "a1B2c3D4e5" * 4
    (shop / "cart.py").write_text(f'TOKEN = ["{token}"]\n')

    def fix_the_list(request):
        line = re.search(r"TOKEN = .*", request.first_user_message)[0]
        edit = {"path": "cart.py", "old_string": line, "new_string": line.replace('["', '"').removesuffix("]")}
        return fold(finding(quote=line, proof='python -c "import cart; assert cart.TOKEN.isidentifier()"', fix=[edit]))

    provider.script(fix_the_list)
    result = review()
    assert result["findings"][0]["evidence"] == "reproduced"
    assert token not in str(result) + sidecar("replay", result["id"], "--json").stdout
    sidecar("apply", result["id"], "--finding", "1")
    assert (shop / "cart.py").read_text() == f'TOKEN = "{token}"\n'


def test_a_plan_is_held_against_the_code(review, provider, shop):
    (shop / "plan.md").write_text("# Plan\n\n1. Call total(price) from the checkout.\n")
    provider.script(fold(unproved(path="plan.md", line=1, quote="Call total(price) from the checkout.")))
    [found] = review("--plan", "plan.md")["findings"]
    assert (found["evidence"], found["line"]) == ("located", 3)


def test_an_aborted_review_is_incomplete_and_keeps_its_findings(sidecar, shop, provider):
    provider.script(fold(finding(proof="sleep 600")))
    session_id = sidecar("review", "--detach").stdout.strip()
    eventually(sidecar.sleepers)
    sidecar("abort", session_id)
    result = json.loads(sidecar("wait", session_id, "--json", expect=5).stdout)
    assert (result["verdict"], result["findings"][0]["evidence"]) == ("incomplete", "located")
    assert not sidecar.sleepers()


def test_a_proof_that_cannot_fail_settles_nothing(review, provider):
    is_wrong = "python -c 'import cart; assert cart.total(19.99, 10) == 17'"
    claims = fold(
        finding(title="hides its failure", proof=f"{PROOF}\necho done"),
        finding(title="runs a copy", proof="python -c 'assert round(17.991, 2) == 17.99'"),
        finding(title="the fix breaks it", proof=f"! {is_wrong}", fix=[FIX[0] | {"new_string": "return ((("}]),
        finding(
            title="getsource", proof="python -c 'import cart, inspect; assert \"round\" in inspect.getsource(cart)'"
        ),
    )
    provider.script(claims, claims)
    assert list(graded(review()).values()) == ["located"] * 4


def test_a_fold_with_no_list_of_findings_is_no_approval(review, provider):
    provider.script(call("fold", summary="It drops the cents.", faults=[unproved()]), fold(unproved()))
    assert review()["verdict"] == "needs-attention"


def test_a_correction_does_not_replace_another_finding_of_the_same_title(review, provider):
    provider.script(
        fold(finding(), unproved(quote="no such line", severity="low")),
        fold(finding(quote="def total", line=1, severity="low", proof="python cart.py")),
    )
    assert [found["evidence"] for found in review()["findings"]] == ["reproduced", "refuted"]


def test_a_file_that_may_not_be_read_keeps_a_clean_review_from_succeeding(review, shop, provider):
    (shop / ".claude").mkdir()
    (shop / ".claude" / "settings.json").write_text('{"permissions": {"deny": ["Read(./cart.py)"]}}')
    provider.script(fold())
    assert review(expect=4)["verdict"] == "incomplete"


def test_a_quote_is_found_in_a_file_in_utf_16(review, shop, provider):
    (shop / "cart.py").write_bytes((shop / "cart.py").read_text().encode("utf-16"))
    provider.script(fold(unproved()))
    assert [found["evidence"] for found in review()["findings"]] == ["located"]
