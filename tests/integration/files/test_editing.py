import asyncio
import json
import os
import re
import sys

import pytest

from sidecar.core.agents.lookup import find_agent
from sidecar.core.api import Sidecar
from sidecar.core.workspace.files.guard import PathGuard
from sidecar.core.workspace.files.references import unconfirmed
from tests.support.repository import commit_all, run_git
from tests.support.transcripts import PNG

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits, links for all, or FIFOs")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\r\nb\r\nc\r\n", b"a\r\nx\r\nb\r\nc\r\n"),
        (b"\xef\xbb\xbfa\nb", b"\xef\xbb\xbfa\nx\nb"),
        (b"a\r\nb\nc\nd\r\n\n", b"a\r\nx\nb\nc\nd\r\n\n"),
        (b"caf\xe9\na\nb\n", b"caf\xe9\na\nx\nb\n"),
    ],
    ids=["crlf", "bom and no final newline", "mixed", "latin-1"],
)
def test_an_edit_matches_any_line_ending_and_keeps_all_else(session, project, before, after):
    file = project / "f.sh"
    file.write_bytes(before)
    file.chmod(0o751)
    mode, tools = file.stat().st_mode, session()
    tools("read", path="f.sh")
    tools("edit", path="f.sh", old_string="a\nb", new_string="a\nx\nb")
    assert file.read_bytes() == after
    assert file.stat().st_mode == mode


def test_a_write_keeps_the_files_endings_and_bom(session, project):
    (project / "f").write_bytes(b"\xef\xbb\xbfa\r\nb\r\n")
    tools = session()
    assert tools("read", path="f") == "1\ta\n2\tb"
    tools("write", path="f", content="a\nc\n")
    assert (project / "f").read_bytes() == b"\xef\xbb\xbfa\r\nc\r\n"


def test_an_edit_must_match_once_unless_told_otherwise(session, project):
    tools = session()
    tools("write", path="new/f", content="a a")
    assert "2 times" in tools("edit", "failed", path="new/f", old_string="a", new_string=r"\1")
    assert "not in the file" in tools("edit", "failed", path="new/f", old_string="z", new_string="b")
    tools("edit", path="new/f", old_string="a", new_string=r"\1", replace_all=True)
    assert (project / "new" / "f").read_text() == r"\1 \1"


def test_a_file_that_was_never_read_or_has_changed_is_not_overwritten(session, project):
    file, tools = project / "f", session()
    file.write_text("theirs")
    assert "Read it first" in tools("write", "refused", path="f", content="ours")
    tools("read", path="f")
    file.write_text("theirs, again")
    assert "Read it again" in tools("edit", "refused", path="f", old_string="theirs", new_string="ours")
    assert file.read_text() == "theirs, again"
    tools("read", path="f")
    tools("write", path="f", content="ours")
    assert "**FILE CONFLICT WARNING**\n- f: changed after the sidecar read it" in tools.end()


def test_the_warning_names_the_other_sidecar_and_own_edits_raise_none(session, project):
    (project / "f").write_text("start")
    one, other = session(), session()
    one("read", path="f")
    other("read", path="f")
    other("write", path="f", content="first")
    other("write", path="f", content="second")
    one("write", "refused", path="f", content="late")
    assert f"(by sidecar {other.id})" in one.end()
    assert not re.search("WARNING|Drift Warning", other.end())


def test_a_file_that_was_only_read_and_then_changed_is_drift_and_no_conflict(session, project):
    (project / "f").write_text("start")
    tools = session()
    tools("read", path="f")
    (project / "f").unlink()
    assert "Changed since the sidecar read them: f" in tools.end()
    assert "CONFLICT" not in tools.end()


def test_a_file_that_changes_while_the_question_stands_is_not_overwritten(session, project, loop):
    (project / "f").write_bytes(b"start\n")
    tools = session("chat")
    tools("read", path="f")
    questions = tools.run.journal.pending.questions

    async def meddle_and_allow():
        await tools.run.journal.until(lambda: questions)
        (number, question), *_ = questions.items()
        assert "-start\n+ours" in question.diff
        (project / "f").write_text("theirs")
        Sidecar(actor="gui").session(tools.id).answer(number, "once", "")

    async def both():
        await asyncio.gather(tools.call("write", "refused", path="f", content="ours\n"), meddle_and_allow())

    loop.run(both())
    assert (project / "f").read_text() == "theirs"


def test_a_redacted_secret_stays_in_its_own_file_and_goes_to_no_other(session, project):
    (project / "conf").write_text(f"token = {TOKEN}\ndebug = no\n")
    tools = session()
    seen = re.sub(r"^\d+\t", "", tools("read", path="conf"), flags=re.M)
    tools("write", path="conf", content=seen.replace("no", "yes") + "\n")
    tools("edit", path="conf", old_string=seen.split("\n")[0], new_string=seen.split("\n")[0] + " # kept")
    tools("write", path="copy", content=seen)
    assert (project / "conf").read_text() == f"token = {TOKEN} # kept\ndebug = yes\n"
    assert TOKEN not in seen + (project / "copy").read_text()
    tools("edit", "failed", path="conf", old_string=TOKEN[:8], new_string="x")
    assert "Nothing found" in tools("grep", pattern=TOKEN[:8])


def test_renaming_a_word_that_a_placeholder_holds_keeps_the_secret(session, project):
    (project / "conf").write_text(f"token = {TOKEN}\n")
    tools = session()
    tools("read", path="conf")
    tools("edit", "failed", path="conf", old_string="= [RED", new_string="x")
    tools("edit", path="conf", old_string="token", new_string="pass", replace_all=True)
    assert (project / "conf").read_text() == f"pass = {TOKEN}\n"


@posix
def test_paths_that_leave_the_project_or_enter_guarded_places_are_refused(session, project, home):
    (project.parent / "outside.txt").write_text("private")
    (project / "link").symlink_to(project.parent)
    (project / ".git").mkdir()
    (project / "innocent").symlink_to(".git")
    tools = session()
    for path in ("../outside.txt", "link/outside.txt", str(home / "data" / "sidecar.db"), "~/.ssh/id_rsa"):
        tools("read", "refused", path=path)
        tools("write", "refused", path=path, content="x")
        tools("grep", "refused", pattern=".", path=path)
    guarded = ".git/config innocent/config .GIT/hooks/x .claude/settings.local.json .claude/hooks/a .MCP.json"
    for path in [*guarded.split(), "sub/.opencode/agents/a.md", "opencode.json"]:
        tools("write", "refused", path=path, content="x")
    tools("glob", "refused", pattern="../*.txt")
    assert "Nothing found" in tools("grep", pattern="private")
    tools("write", path=".claude/notes.md", content="x")


def test_claudes_deny_rules_bind_every_file_tool(session, project):
    (project / ".claude").mkdir()
    rules = {"permissions": {"deny": ["Read(./vault/**)", "Read(*.pem)", "Edit(/docs/**)"]}}
    (project / ".claude" / "settings.json").write_text("\ufeff" + json.dumps(rules), encoding="utf-8")
    for name in ("vault/a.txt", "deep/b.pem", "docs/c.md"):
        (project / name).parent.mkdir()
        (project / name).write_text("open" if name.startswith("docs") else "HIDDEN")
    commit_all(project)
    tools = session()
    tools("read", "refused", path="vault/a.txt")
    tools("read", "refused", path="deep/b.pem")
    tools("read", path="docs/c.md")
    tools("write", "refused", path="docs/c.md", content="x")
    assert "HIDDEN" not in tools("grep", pattern="HID") + tools("git", args="log -p") + tools("git", args="show")
    blob = run_git(project, "rev-parse", "HEAD:vault/a.txt").decode().strip()
    for args in ("show HEAD:vault/a.txt", "blame deep/b.pem", f"show {blob}"):
        tools("git", None, args=args)
        assert tools.result.outcome != "ok"


def test_settings_that_do_not_parse_lift_no_denial(session, project):
    (project / ".claude").mkdir()
    (project / ".claude" / "settings.json").write_text('{"permissions": {"deny": ["Read(f)"],}}')
    (project / "f").write_text("x")
    assert "settings.json" in session()("read", "refused", path="f")


@posix
def test_read_pages_text_shows_images_and_refuses_what_is_neither(session, project):
    (project / "long").write_text("".join(f"line {number}\n" for number in range(1, 5001)))
    (project / "a.png").write_bytes(PNG)
    (project / "binary").write_bytes(b"\0\1")
    os.mkfifo(project / "pipe")
    tools = session()
    assert (
        tools("read", path="long", offset=4000, limit=1)
        == "4000\tline 4000\n[5,000 lines in all; read on with offset=4001]"
    )
    tools("read", path="a.png")
    assert tools.result.parts[0].media_type == "image/png"
    for path in ("binary", "pipe", "missing"):
        tools("read", "failed", path=path)


def test_search_obeys_ignore_files(session, project):
    files = {".gitignore": "\ufeff*.log\r\n!keep.log\r\n/out/\r\n", "src/.gitignore": "gen.py\n"}
    files |= dict.fromkeys(
        ["a.py", "src/b.ts", "src/gen.py", "x.log", "keep.log", "out/c.py", "node_modules/d.py"], "needle\r\n"
    )
    for name, text in files.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_bytes(text.encode())
    tools = session()
    assert tools("grep", pattern="needle$") == "a.py:1:needle\nkeep.log:1:needle\nsrc/b.ts:1:needle"
    assert tools("glob", pattern="**/*.{py,ts}") == "a.py\nsrc/b.ts"
    assert tools("grep", pattern="needle", path="out") == "out/c.py:1:needle"
    tools("grep", "failed", pattern="(")


def test_git_only_looks_and_runs_nothing_that_the_repository_names(session, project):
    (project / "f").write_text("one\n")
    (project / ".gitattributes").write_text("* filter=x=y diff=x\n")
    commit_all(project)
    for name in ("filter.x=y.clean", "diff.x.textconv", "diff.external", "core.fsmonitor"):
        run_git(project, "config", name, "touch ran; cat")
    (project / "f").write_text("two\n")
    index, tools = (project / ".git" / "index").read_bytes(), session("plan")
    assert "-one\n+two" in tools("git", args="diff")
    assert "M f" in tools("git", args=["git", "status", "-s"])
    assert "Start" in tools("git", args="log --oneline -1")
    assert "two" in tools("git", args="blame -L1,1 f")
    for args in (
        "commit -am x",
        "-c a=b diff",
        "diff --output=ran",
        "diff --outp=ran",
        "diff /etc/hostname f",
        "blame --contents x f",
    ):
        tools("git", "refused", args=args)
    assert not (project / "ran").exists()
    assert (project / ".git" / "index").read_bytes() == index


def test_references_that_do_not_hold_are_listed_and_nothing_else(project):
    (project / "src").mkdir()
    (project / "src" / "cart.py").write_text("a\nb\nc")
    (project / "src" / "[id].tsx").write_text("a")
    text = f"src/cart.py:3, `cart.py:1-2`, {project}/src/cart.py:2, (cart.py:4) tax.py:1"
    text += " src/[id].tsx:1 example.com:80 http://a.b/c.py:9 12:30"
    assert unconfirmed(text, PathGuard(project, project), []) == [
        "cart.py:4 (the file ends at line 3)",
        "tax.py:1 (no such file in the project)",
    ]


def test_an_agents_read_rule_binds_git_however_its_path_is_written(session, project):
    (project / "vault").mkdir()
    (project / "vault" / "key").write_text("HIDDEN")
    commit_all(project)
    (project / ".opencode" / "agents").mkdir(parents=True)
    (project / ".opencode" / "agents" / "shy.md").write_text('---\npermission:\n  read: {"./vault/*": deny}\n---\nHi')
    tools = session(find_agent("shy", project))
    tools("read", "refused", path="vault/key")
    tools("git", "refused", args="show HEAD:vault/key")
    assert "HIDDEN" not in tools("git", args="log -p")


def test_grep_names_a_file_that_is_too_large_to_search(session, project):
    (project / "big.log").write_bytes(b"FATAL\n" * 2**22)
    assert "Not searched, over 20 MB (use `read`): big.log" in session()("grep", pattern="FATAL")


@pytest.mark.parametrize(
    ("encoding", "text", "old", "new"),
    [
        ("shift_jis", "# 表示\nname = 1\n", "name = 1", "name = '名前'"),
        ("shift_jis", "# 表示\nname = 1\n", "\\", "/"),
        ("shift_jis", "# 名前\nname = 1\n", "\ufffd\ufffd\ufffdO\n", "\ufffd\n"),
        ("latin-1", "café\nname = 1\n", "name", "prénom"),
    ],
    ids=["adds Japanese", "matches half a character", "drops some bytes", "adds an accent"],
)
def test_an_edit_that_would_damage_another_encoding_is_refused(session, project, encoding, text, old, new):
    (project / "f").write_bytes(text.encode(encoding))
    tools = session()
    tools("read", path="f")
    assert "not UTF-8" in tools("edit", None, path="f", old_string=old, new_string=new)
    assert (project / "f").read_bytes() == text.encode(encoding)


def test_an_edit_keeps_the_shift_jis_text_that_it_quotes(session, project):
    (project / "f").write_bytes("name = 1  # 表示する名前\n".encode("shift_jis"))
    tools = session()
    line = tools("read", path="f").partition("\t")[2]
    tools("edit", path="f", old_string=line, new_string=line.replace("1", "2"))
    assert (project / "f").read_bytes() == "name = 2  # 表示する名前\n".encode("shift_jis")


def test_a_read_only_file_is_refused_headless(session, project):
    (project / "f").write_text("start")
    (project / "f").chmod(0o444)
    tools = session()
    tools("read", path="f")
    assert "read-only" in tools("edit", "refused", path="f", old_string="start", new_string="ours")
    assert (project / "f").read_text() == "start"


def test_in_a_window_the_user_is_asked_about_a_read_only_file(session, project, loop):
    (project / "f").write_text("start")
    (project / "f").chmod(0o444)
    tools = session("build", mode="interactive")
    tools("read", path="f")

    async def allow():
        await tools.run.journal.until(lambda: tools.run.journal.pending.questions)
        Sidecar(actor="gui").session(tools.id).answer(next(iter(tools.run.journal.pending.questions)), "once", "")

    async def both():
        await asyncio.wait_for(asyncio.gather(tools.call("write", path="f", content="ours"), allow()), 30)

    loop.run(both())
    assert (project / "f").read_text() == "ours"
    assert (project / "f").stat().st_mode & 0o777 == 0o444
