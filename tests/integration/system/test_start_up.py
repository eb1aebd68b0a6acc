import subprocess
import sys


def test_planning_a_session_loads_no_providers_libraries():
    code = """
import sys
import sidecar.core.commands.prepare_start
print({"httpx2", "genai_prices", "pydantic_ai", "mcp"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
