import re

from tests.support.provider import HttpError, call
from tests.unit.agents.test_custom_agents import REVIEWER, TUNED, save


def test_a_custom_agent_brings_its_prompt_model_and_rules(sidecar, provider, project):
    save(project / ".opencode", REVIEWER)
    provider.script(call("bash", command="echo fine"), call("bash", command="echo a; touch b"), "Reviewed")
    assert "Reviewed" in sidecar.start("--agent", "Review").stdout
    request = provider.requests[-1]
    assert request.model == "claude-sonnet-5-5"
    assert "You review carts." in request.system
    assert "bash" in request.tools
    assert not {"write", "edit"} & set(request.tools)
    assert "fine" in request.tool_results[0]
    assert "not allowed" in request.tool_results[1]
    assert not (project / "b").exists()


def test_an_agents_sampling_reaches_the_model_also_after_a_resume(sidecar, provider, project):
    save(project / ".opencode", TUNED)
    session = sidecar.start("--agent", "review", "--model", "ollama/qwen3").id
    sidecar("resume", session, "--no-ui", "--prompt", "Again")
    assert [(request.body["temperature"], request.body["top_p"]) for request in provider.requests] == [(0, 0.5)] * 2


def test_sampling_that_a_model_rejects_is_left_out_and_the_fold_says_so(sidecar, provider, project):
    save(project / ".opencode", TUNED)
    provider.script(HttpError(400, "Unsupported parameter: 'temperature' is not supported with this model."))
    done = sidecar.start("--agent", "review", "--model", "ollama/qwen3")
    assert not {"temperature", "top_p"} & set(provider.requests[1].body)
    assert "rejected the agent's temperature and top_p" in done.stdout


def test_a_rule_that_fits_no_tool_is_named_in_the_fold(sidecar, project):
    save(project / ".opencode", "---\ntools:\n  run_shell: false\n  bsh*: false\n  web*: false\n---\nHi")
    fold = sidecar.start("--agent", "review").stdout
    assert re.findall("rule `(.*?)` fits no tool", fold) == ["run_shell", "bsh*"]
