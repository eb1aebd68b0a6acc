import json
import threading
from http.client import HTTPConnection

import psutil
import pytest
from playwright.sync_api import expect

from sidecar.core.domain import events as e
from sidecar.core.store.store import open_store
from sidecar.frontends.gui.markup import render
from tests.e2e.window.acts import press, say, see
from tests.e2e.window.browser import processes_of
from tests.support.program import eventually
from tests.support.provider import Reply, call
from tests.support.transcripts import Transcript

HTML = "<img src=x onerror=document.title='ran'><script>document.title='ran'</script>"


def ask(window, path, body=None, **headers):
    connection = HTTPConnection("127.0.0.1", window.port)
    headers = {"Authorization": f"Bearer {window.token}"} | headers
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    response.text = response.read().decode(errors="replace")
    connection.close()
    return response


def handshake(window, **headers):
    """The status with which the WebSocket answers. It takes the token as a subprotocol."""
    token = headers.pop("Authorization", window.token).removeprefix("Bearer ").replace("é", "~")
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
        "Sec-WebSocket-Protocol": f"sidecar, {token}" if token else "sidecar",
    }
    return ask(window, f"/api/follow?session={window.id}", **upgrade, **headers).status


@pytest.mark.cold
def test_data_and_actions_need_the_token_the_host_and_the_origin(start, sidecar, provider, project):
    provider.script(call("bash", command="touch approved"))
    window = start()
    (asked,) = eventually(lambda: sidecar.events(window.id, "ApprovalAsked"))
    allow = json.dumps({"session": window.id, "question": asked["seq"], "decision": "once", "reason": ""})
    wrong = [
        (401, {"Authorization": ""}),
        (401, {"Authorization": f"Bearer {window.token[:-1]}é"}),
        (403, {"Host": f"rebound.example:{window.port}"}),
        (403, {"Origin": provider.url}),
        (403, {"Origin": "null"}),
    ]
    for status, headers in wrong:
        assert ask(window, "/api/answer", allow, **headers).status == status
        assert handshake(window, **headers) == status
    assert handshake(window, Origin=window.origin) == 101
    assert sidecar.events(window.id, "ApprovalAnswered") == []
    assert ask(window, "/api/answer", allow, Origin=window.origin).status == 200
    assert "no longer open" in ask(window, "/api/answer", allow).text
    eventually((project / "approved").exists)

    (server,) = processes_of(sidecar, "host")
    assert {link.laddr.ip for link in server.net_connections() if link.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    front = ask(window, "/", Authorization="")
    policy = front.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert window.token not in front.text
    assert ask(window, "/../host.py").status == 404


def test_a_malformed_call_is_refused(start):
    window = start()
    attachment = {"session": window.id, "text": "", "attachments": [["a.txt", "a"]]}
    calls = [("fold", "{"), ("fold", "[]"), ("fold", '{"session": 1}'), ("_attend", "{}"), ("nothing", "{}")]
    for name, body in [*calls, ("send", json.dumps(attachment))]:
        assert ask(window, f"/api/{name}", body).status == 400
    assert ask(window, "/api/send", "", **{"Content-Length": str(2**30)}).status == 413


def test_the_token_reaches_no_model_file_or_other_process(chat, page, sidecar, provider, project, home):
    provider.script("Hello", call("read", path="pasted.txt"), "Read it")
    window = chat()
    see(page, "Hello")
    (project / "pasted.txt").write_text(window.url)
    say(page, f"The window is at {window.url}")
    see(page, "Read it")
    assert "[REDACTED:" in provider.requests[-1].tool_results[0]
    places = [request.raw for request in provider.requests]
    # A snapshot for undo holds the project's files as they are, so it may have the one that the user pasted into.
    files = [file for file in home.rglob("*") if file.is_file() and not file.name.startswith("snapshot.db")]
    places += [file.read_bytes() for file in files]
    assert not sidecar.processes(lambda process: window.token in repr([process.cmdline(), process.environ()]))
    assert not any(window.token.encode() in place for place in places)


def test_a_secret_is_hidden_while_it_streams_and_in_diffs_and_its_blob_is_not_served(chat, page, provider, cart):
    key = "ghp_" + "a1B2" * 9
    streamed = Reply(f"It is {key} and" + " so on" * 20, hold=threading.Event())
    provider.script(
        call("read", path="cart.py"), call("edit", path="cart.py", old_string="sum", new_string="max"), streamed
    )
    cart.write_text(f"sum\n{key}\n")
    window = chat("--agent", "build")
    see(page, "It is [REDACTED:")
    expect(page.locator(".diff")).to_contain_text("[REDACTED:")
    assert key not in page.content()
    (changed,) = open_store().records(window.id, only=[e.FileChanged])
    assert (
        ask(window, "/api/image", json.dumps({"session": window.id, "blob": changed.event.change.after})).status == 400
    )


def test_text_from_models_files_and_transcripts_stays_text(chat, page, provider, home, project):
    claude = Transcript(home, project).turn(HTML, HTML)
    words = f"{HTML}\n\n![pixel]({provider.url}/pixel.png) [bad](javascript:alert(1)) [good]({provider.url}/page)"
    provider.script(Reply(words, reasoning=HTML), call("write", path="a.html", content=HTML))
    provider.script(call("bash", command="echo safe \u202e\x1b]0;hidden\x07"))
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    window = chat(env=claude.shell_environment())
    expect(page.locator(".prose")).to_contain_text(HTML)
    say(page, HTML)
    press(page, "Allow once")
    expect(page.locator(".request")).to_contain_text(r"echo safe \u202e\u001b]0;hidden\u0007")
    for panel in ("Context", "Changes"):
        page.get_by_role("button", name=panel).click()
        expect(page.get_by_role("complementary")).to_contain_text(HTML)
    assert page.locator("body img, body script, a[href^=javascript]").count() == 0
    assert page.title() != "ran"
    assert all(address.startswith(window.origin) for address in requested)
    press(page, "Chat")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="good").click()
    assert opened.value.evaluate("[opener, document.referrer]") == [None, ""]
    assert page.url == window.url


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("[a](cart.py:3)", '<a title="cart.py:3">a</a>'),
        ("[a](/api/close)", '<a title="/api/close">a</a>'),
        ("(see http://a.example/x?y=1&z).", 'href="http://a.example/x?y=1&amp;z"'),
        ('```"><b>\n<b>\n```', "<span>&quot;&gt;&lt;b&gt;</span>"),
        ("```nonesuch\n<b>\n```", "<code>&lt;b&gt;\n</code>"),
        ("|a|\n|-:|\n|1|", '<td class="right">'),
        ("<b>" * 100_000, "&lt;b&gt;"),
    ],
    ids=lambda value: value[:20],
)
def test_markdown_makes_only_web_links_and_no_markup_of_the_writers_own(text, html):
    rendered = render(text)
    assert html in rendered
    assert "<b>" not in rendered
    assert "style=" not in rendered
