"""What the import contracts cannot say, since they see modules and not names."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def sources():
    files = (file for folder in ("core", "frontends") for file in (ROOT / folder).rglob("*.py"))
    return {file.relative_to(ROOT).as_posix(): file.read_text(encoding="utf-8") for file in files}


def names_in(node):
    return getattr(node, "id", None), getattr(node, "attr", None)


@pytest.mark.parametrize(
    ("name", "users"),
    [
        ("open_store", {"core/api.py", "core/worker/main.py", "core/store/on_demand.py"}),
        ("settings_from", {"core/config/reading.py", "core/config/editing.py"}),
    ],
)
def test_only_the_api_and_the_worker_open_the_store_and_the_settings(sources, name, users):
    trees = {path: ast.parse(text) for path, text in sources.items() if name in text}
    assert {path for path, tree in trees.items() if any(name in names_in(node) for node in ast.walk(tree))} == users


def test_nothing_outside_the_store_makes_one(sources):
    made = ("Store", "Database")
    trees = {path: ast.parse(text) for path, text in sources.items() if any(f"{name}(" in text for name in made)}
    calls = ((path, node) for path, tree in trees.items() for node in ast.walk(tree) if isinstance(node, ast.Call))
    assert {Path(path).parent.as_posix() for path, call in calls if set(made) & set(names_in(call.func))} == {
        "core/store"
    }
