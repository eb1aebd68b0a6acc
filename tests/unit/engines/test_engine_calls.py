import json

from sidecar.core.engines.outside.calls import EngineCall


def test_an_argument_that_is_too_deep_for_the_log_is_left_out():
    given = {"command": "ls", "extra": json.loads("[" * 400 + "]" * 400)}
    assert EngineCall("1", "bash", {"rawInput": given}).as_tool_call().arguments == {"command": "ls"}
