import json
import re
import threading

from tests.support.program import eventually
from tests.support.provider import Call, Hang, HttpError, Reply, call
from tests.support.transcripts import Transcript

MODELS = "openrouter/x/alpha,openrouter/x/beta,openrouter/x/gamma"


def children(sidecar, parent):
    return json.loads(sidecar("subagent", "list", "--parent", parent, "--json").stdout)


def test_subagents_run_side_by_side_and_the_parent_counts_their_changes_and_cost(sidecar, provider):
    together = threading.Barrier(2, timeout=60)

    def meet(step):
        return lambda _: (together.wait(), step)[1]

    delegate = [
        Call("subagent", {"agent": "General", "prompt": "WRITER"}),
        Call("subagent", {"agent": "explore", "prompt": "READER"}),
    ]
    provider.script(Reply(calls=delegate, cost=0.1), Reply("All done", cost=0.1), when="Check the cart")
    write = Reply(calls=[Call("write", {"path": "new.txt", "content": "x"})], cost=0.1)
    provider.script(meet(write), Reply("Wrote it", cost=0.1), when="WRITER")
    provider.script(meet(Reply("Read it", cost=0.1)), when="READER")
    done = sidecar.start()
    assert {"Wrote it", "Read it"} <= set(re.findall(r"Findings:\*\* (.*)", provider.requests[-1].text))
    assert "new.txt (by subagent" in done.stdout
    assert "cost $0.5000" in done.stdout
    assert "WARNING" not in done.stdout
    assert sorted((child["agent"], child["status"]) for child in children(sidecar, done.id)) == [
        ("explore", "complete"),
        ("general", "complete"),
    ]
    sidecar("replay", "--verify")


def test_nesting_is_refused_by_depth(sidecar, provider):
    provider.respond = lambda r: "Back" if r.tool_results else call("subagent", agent="general", prompt="Deeper")
    sidecar.start()
    assert len(sidecar.listed()) == 3
    assert any("only 2 deep" in request.text for request in provider.requests)


def test_a_child_spends_from_its_parents_cap(sidecar, provider):
    provider.script(
        call("subagent", agent="explore", prompt="Look"), Reply(calls=[Call("glob", {"pattern": "*"})], cost=2)
    )
    assert "cost cap" in sidecar.start("--max-cost", 1, expect=4).stdout
    assert len(provider.requests) == 2


def test_a_spawned_child_runs_in_its_parents_worker_and_ends_when_that_is_aborted(sidecar, provider):
    provider.respond = lambda _: Hang()
    parent = sidecar.detach()
    child = sidecar("subagent", "spawn", "--parent", parent, "--agent", "Explore", "--prompt", "Look").stdout.strip()
    provider.wait_for(2)
    assert sidecar.metadata(child)["pid"] == sidecar.metadata(parent)["pid"]
    sidecar("abort", parent)
    assert sidecar.metadata(child)["status"] == "aborted"


def test_a_running_parent_is_given_a_spawned_childs_fold(sidecar, provider):
    first, second = threading.Event(), threading.Event()
    provider.script(Reply("Parent's answer", hold=first), when="Check the cart")
    provider.script(Reply("Child's answer", hold=second), when="LOOK")
    parent = sidecar.detach()
    sidecar("subagent", "spawn", "--parent", parent, "--agent", "Explore", "--prompt", "LOOK")
    first.set()
    eventually(lambda: sidecar.events(parent, "ModelReplied"))
    second.set()
    sidecar("wait", parent)
    assert "Child's answer" in provider.requests[-1].text


def test_spawn_works_on_a_finished_parent(sidecar, provider):
    provider.script(Reply("Parent", cost=0.1), Reply("Child's finding", cost=0.2))
    parent = sidecar.start().id
    child = sidecar("subagent", "spawn", "--parent", parent, "--agent", "General", "--prompt", "Look").stdout.strip()
    sidecar("wait", child)
    assert "Child's finding" in sidecar("subagent", "read", child).stdout
    assert sidecar.metadata(parent)["cost"] == 0.3
    assert child in sidecar("delete", parent).stdout
    assert sidecar.listed() == []


def council(findings, verdicts):
    """Each model's findings, and its verdicts on the findings that start with the given words."""

    def respond(request):
        name, text = request.model.partition("/")[2], request.first_user_message
        numbers = {claim.split()[0]: int(n) for n, claim in re.findall(r"^(\d+)\. (?:\(yours\) )?(.*)", text, re.M)}
        if "Write the synthesis" in text:
            return "In sum"
        if not numbers:
            return findings[name] if isinstance(findings[name], HttpError) else call("fold", findings=findings[name])
        given = [
            {"finding": numbers[word], "verdict": verdict, "evidence": f"{name} looked", "same_as": numbers.get(same)}
            for word, verdict, same in verdicts[name]
        ]
        return call("fold", verdicts=given)

    return respond


def test_a_council_counts_agreement_from_verdicts_and_keeps_dissent(sidecar, provider, home, project):
    Transcript(home, project).turn("PARENT TURN", "OK")
    provider.respond = council(
        {"alpha": ["Rounding is wrong", "Slow sum"], "beta": ["Cents get lost"], "gamma": ["Naming is poor"]},
        {
            "alpha": [("Cents", "agree", "Rounding"), ("Naming", "unsure", None)],
            "beta": [("Rounding", "agree", "Cents"), ("Slow", "agree", None)],
            "gamma": [("Rounding", "agree", None), ("Slow", "disagree", None)],
        },
    )
    fold = sidecar("council", "--models", MODELS, "--prompt", "Review").stdout
    agreed, disputed, alone = (
        fold.split(f"**{label}:**\n")[1].split("\n\n")[0] for label in ("Agreed", "Disputed", "Only One Saw")
    )
    assert "as alpha put it: Rounding is wrong" in agreed
    assert "3 of 3" in agreed
    assert "confirmed by gamma" in agreed
    assert "Slow sum (2 of 3" in disputed
    assert "gamma disagrees: gamma looked" in disputed
    assert "Naming is poor (1 of 3; raised by gamma; unsure: alpha)" in alone
    members, checkers = provider.requests[:3], provider.requests[3:-1]
    assert all("PARENT TURN" in request.text and "write" not in request.tools for request in members)
    assert len(checkers) == 3
    assert not any(re.search("alpha|beta|gamma", request.text) for request in checkers)
    assert "Naming is poor" in sidecar("read", re.search(r"gamma: complete.*read (\w+)", fold)[1]).stdout
    sidecar("replay", "--verify")


def test_a_failed_member_is_named_the_others_deliver_and_a_resume_asks_it_again(sidecar, provider):
    findings = {"alpha": ["Rounding is wrong"], "beta": HttpError(401), "gamma": ["Naming is poor"]}
    provider.respond = council(findings, {})
    result = json.loads(
        sidecar("council", "--models", MODELS, "--prompt", "Review", "--no-cross-check", "--json").stdout
    )
    assert "x/beta: error" in result["fold"]
    assert "Rounding is wrong" in result["fold"]
    assert len(provider.requests) == 4
    findings["beta"] = ["Cents get lost"]
    assert "Cents get lost" in sidecar("resume", result["id"]).stdout
    assert len(provider.requests) == 6


def test_a_council_in_which_every_member_fails_is_an_error(sidecar, provider):
    provider.respond = lambda _: HttpError(401)
    sidecar("council", "--models", MODELS, "--prompt", "Review", expect=3)


def test_the_cap_covers_the_whole_council_and_a_dry_run_estimates_it(sidecar, provider):
    assert "Estimated cost" in sidecar("council", "--models", "gemini,gpt", "--prompt", "Review", "--dry-run").stdout
    provider.respond = lambda _: Reply("A finding", cost=0.4)
    assert "cost cap" in sidecar("council", "--models", MODELS, "--prompt", "Review", "--max-cost", 1, expect=4).stdout
    assert len(provider.requests) == 3


def test_a_building_council_gives_each_member_a_copy_to_apply(sidecar, provider, project):
    provider.respond = lambda r: "Built" if r.tool_results else call("write", path="by.txt", content=r.model)
    fold = sidecar("council", "--models", MODELS, "--prompt", "Build", "--agent", "build", "--no-cross-check").stdout
    assert not (project / "by.txt").exists()
    sidecar("apply", re.search(r"x/beta: .*apply (\w+)", fold)[1])
    assert (project / "by.txt").read_text() == "x/beta"


def test_a_message_and_a_fold_reach_a_councils_members(sidecar, provider):
    provider.respond = lambda request: "Summed up" if "sum up now" in request.text else Hang()
    session = sidecar("council", "--models", MODELS, "--prompt", "Review", "--detach").stdout.strip()
    provider.wait_for(3)
    sidecar("send", session, "MIND THE TAX")
    assert "Summed up" in sidecar("fold", session).stdout
    assert ["MIND THE TAX" in request.text for request in provider.requests] == [False] * 3 + [True] * 3


def test_a_subagents_conflict_is_in_its_parents_fold(sidecar, provider, cart):
    def overwrite(_):
        cart.write_text("theirs")
        return call("write", path="cart.py", content="ours")

    provider.script(call("subagent", agent="general", prompt="Edit"), call("read", path="cart.py"), overwrite)
    assert "**FILE CONFLICT WARNING**\n- cart.py: changed after its child" in sidecar.start().stdout


def test_a_parent_that_folds_early_still_gets_its_childs_last_word(sidecar, provider):
    looking = Reply("CHILD'S LAST WORD", calls=[Call("glob", {"pattern": "*"})])
    provider.script(call("subagent", agent="explore", prompt="Look"), looking, Hang())
    session = sidecar.detach()
    provider.wait_for(3)
    sidecar("fold", session)
    assert "CHILD'S LAST WORD" in provider.requests[3].tool_results[0]


def test_a_checker_is_held_to_real_verdicts_and_a_resume_keeps_them(sidecar, provider):
    dissent = {"verdict": "disagree", "evidence": "NOT SO"}
    provider.script("A claim", "I disagree", call("fold", verdicts=[dissent | {"finding": 9}]), when="x/alpha")
    provider.script(call("fold", verdicts=[dissent | {"finding": 2}]), when="x/alpha")
    provider.script("B claim", call("fold", verdicts=[{"finding": 1, "verdict": "agree"}]), when="x/beta")
    done = sidecar("council", "--models", "openrouter/x/alpha,openrouter/x/beta", "--prompt", "Review", "--json")
    assert "alpha disagrees: NOT SO" in json.loads(done.stdout)["fold"]
    assert "alpha disagrees: NOT SO" in sidecar("resume", json.loads(done.stdout)["id"]).stdout
    assert len(provider.requests) == 7


def test_a_message_to_a_council_resumes_the_members_that_have_finished(sidecar, provider):
    gate = threading.Event()
    provider.script(Reply("Slow answer", hold=gate), when="x/gamma")
    provider.respond = lambda request: f"Taxed by {request.model}" if "TAX" in request.text else "Early answer"
    options = ("--models", MODELS, "--prompt", "Review", "--no-cross-check", "--detach")
    session = sidecar("council", *options).stdout.strip()
    eventually(lambda: len(sidecar.events(session, "ChildEnded")) == 2)
    sidecar("send", session, "Mind the TAX")
    eventually(lambda: len(sidecar.events(session, "ChildEnded")) == 4)
    gate.set()
    assert sidecar("wait", session).stdout.count("Added afterwards: Taxed by") == 3


def is_check(request):
    return "Several reviewers" in request.first_user_message


def test_a_members_answer_to_a_late_message_adds_to_its_findings_and_checkers_hear_the_message(sidecar, provider):
    def respond(request):
        if is_check(request):
            return call("fold", verdicts=[{"finding": 1, "verdict": "unsure", "evidence": "No idea"}])
        return "Noted." if "POSTGRES" in request.text else call("fold", findings=[f"{request.model} drops a column"])

    provider.respond = respond
    session = json.loads(sidecar("council", "--models", MODELS, "--prompt", "Review", "--json").stdout)["id"]
    fold = sidecar("resume", session, "--prompt", "We run POSTGRES").stdout
    assert "x/alpha drops a column" in fold
    assert "Added afterwards: Noted." in fold
    assert is_check(provider.requests[-2])
    assert "We run POSTGRES" in provider.requests[-2].text


def test_checkers_and_a_continuation_keep_a_custom_agents_rules(sidecar, provider, project):
    (project / "pay.csv").write_text("SALARIES")
    (project / ".opencode/agents").mkdir(parents=True)
    rules = "---\npermission:\n  edit: deny\n  bash: deny\n  read:\n    pay.csv: deny\n---\nReview."
    (project / ".opencode/agents/careful.md").write_text(rules)
    provider.respond = lambda request: "A finding" if request.tool_results else call("read", path="pay.csv")
    done = sidecar("council", "--models", MODELS, "--prompt", "Review", "--agent", "careful", "--json")
    sidecar("continue", json.loads(done.stdout)["id"], "--no-ui", "--prompt", "Go on")
    assert any(map(is_check, provider.requests))
    assert not any(b"SALARIES" in sent.raw for sent in provider.requests)


def test_a_councils_fold_has_what_the_logs_hold_against_its_members_and_checkers_see_their_patches(sidecar, provider):
    def respond(request):
        if is_check(request):
            return call("fold", verdicts=[{"finding": 1, "verdict": "agree", "evidence": "I saw it"}])
        if not request.tool_results:
            steps = [Call("write", {"path": "new.py", "content": "x = 2\n"}), Call("read", {"path": "ghost.py"})]
            return Reply(calls=[*steps, Call("bash", {"command": "exit 3"})])
        return call("fold", findings=["All pass; see ghost.py:99"], code_changes=["Set x"], open_questions=["Is it 2?"])

    provider.respond = respond
    fold = sidecar("council", "--models", MODELS, "--prompt", "Build", "--agent", "build").stdout
    for line in ("1 of its 3 tool calls failed", "`exit 3` → exit 3", "references: ghost.py:99", "Set x", "Is it 2?"):
        assert fold.partition("**Agreed:**")[2].count(line) == 3, line
    assert next(filter(is_check, provider.requests)).text.count("+x = 2") == 3


def test_each_part_of_a_members_prose_is_a_finding_and_every_member_that_completes_counts(sidecar, provider):
    prose = (
        f"My review:\n\n## Fine\n{'It takes no lock. ' * 30}\n\n- Slow:\n  ```\n  a\n\n  b\n  ```\n\n## Verdict\nUNSAFE"
    )

    def respond(request):
        if is_check(request):
            return call("fold", verdicts=[{"finding": 3, "verdict": "agree", "evidence": "I saw it"}])
        return prose if request.model == "x/alpha" else call("fold", recommendations=["Do not run it"])

    provider.respond = respond
    fold = sidecar("council", "--models", MODELS, "--prompt", "Review").stdout
    assert "Verdict UNSAFE (3 of 3" in fold
    assert "3 findings" in fold
    assert len(provider.requests) == 6
