import json

from sidecar.core.engines.outside.calls import EngineCall


def test_an_argument_that_is_too_deep_for_the_log_loses_only_its_deepest_part():
    given = {"body": {"text": "delete all", "extra": json.loads("[" * 400 + "]" * 400)}}
    logged = EngineCall("1", "post", {"rawInput": given}).as_tool_call().model_dump_json()
    assert "delete all" in logged
    assert "nested too deeply" in logged
