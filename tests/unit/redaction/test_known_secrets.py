import codecs

import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.redaction.redactor import redactor_for
from tests.unit.config.conftest import export, save  # noqa: F401
from tests.unit.redaction.forms import FORMS, blanked, redact

SEED = "gravity machine north sort system female filter attitude volume fold club stay"
KEY = "1o9IW7sOyanupOQB9STgBLG4GL3OcEre"


@pytest.fixture
def hidden(project):
    """What a model sees of a text, in a project with this `.env`."""

    def hide(env, text=None):
        (project / ".env").write_bytes(env if isinstance(env, bytes) else env.encode())
        return blanked(redactor_for(read_config(), project)(text or env))

    return hide


def test_keys_and_project_secrets_go_everywhere_but_common_words_do_not(project, save, export):  # noqa: F811
    export(OPENAI_API_KEY="first-key-1", CI_TOKEN="second-key-2", OLLAMA_API_KEY="ollama")
    save(env="OPENAI_API_KEY=third-key-3", opencode={"groq": {"type": "api", "key": "fourth-key-4"}})
    (project / ".env").write_text("DB_PASSWORD=postgres\nA_SECRET=changeme\nB_SECRET=fifth key 5\nNAME=shop-2027")
    (project / ".env.test").write_text("AUTH_SERVICE=authentication-service\nSECRET_STORE_ZONE=us-east-1")
    (project / ".env.example").write_text("A_SECRET=sample-123")
    (project / "api").mkdir()
    (project / "api" / ".env.local").write_text("DATABASE_URL=mysql://a:sixth-key-6@db")
    plain = "postgres changeme ollama shop-2027 sample-123 authentication-service us-east-1"
    text = f"first-key-1 second-key-2 third-key-3 fourth-key-4 fifth key 5 sixth-key-6 {plain}"
    assert blanked(redactor_for(read_config(), project)(text)) == f"# # # # # # {plain}"


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("value", ["lighthouse", "pinch of rosemary", SEED, KEY, "48151623421234"])
def test_a_value_in_env_is_secret_under_any_name(hidden, value, form):
    assert hidden(f"DOOR={value}\n", form(f"DOOR={value}\n")) == form("DOOR=#\n")


@pytest.mark.parametrize(
    "line",
    [
        *("PORT=3000", "DEBUG=true", "NODE_ENV=development", "LOG_LEVEL=verbose", "UPLOADS=./public/files"),
        *("API=https://api.example.com/v2/orders", "APP_NAME=My Shop", "CACHE=15m", "SUPPORT=help@example.com"),
        *("REDIS=127.0.0.1:6379", "AWS_REGION=eu-west-1", "TZ=Europe/Lisbon", "OTHER=${PORT}", "DB_USER=shop"),
    ],
)
def test_a_plainly_harmless_value_stays(hidden, line):
    assert hidden(line) == line


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ('WORDS="{}"', SEED),
        ("HASHIDS_SALT={}", "pinch of rosemary"),
        ("RPC_URL=https://node.example.com/v2/{}", KEY),
        ("FEED_URL=https://feed.example.com/?u={}", KEY),
        ('DOOR="first line\n{}"', KEY),
    ],
)
def test_a_distinctive_value_goes_wherever_it_is_printed(hidden, line, secret):
    assert hidden(line.format(secret), f"It failed for {secret}.") == "It failed for #."


def test_a_value_that_looks_like_a_name_is_hidden_only_where_it_is_assigned(hidden):
    code = "from storage import user_preferences_v2\n"
    assert hidden("STORAGE_KEY=user_preferences_v2", code + "STORAGE_KEY=user_preferences_v2") == code + "STORAGE_KEY=#"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_an_env_file_is_read_in_any_unicode_encoding(hidden, encoding):
    assert hidden(f"DOOR={KEY}\r\n".encode(encoding), f"It is {KEY}") == "It is #"


@pytest.mark.parametrize(("mark", "encoding"), [(codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")])
def test_utf_16_is_redacted_as_a_command_prints_it(mark, encoding):
    printed = (mark + "DB_PASSWORD=lighthouse\r\nPORT=80\r\n".encode(encoding)).decode(errors="replace")
    assert blanked(redact(printed)).replace("\0", "").lstrip("\ufffd") == "DB_PASSWORD=#\r\nPORT=80\r\n"


def test_colours_do_not_hide_a_secret():
    assert blanked(redact("DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=lighthouse\n")).endswith("=#\n")


def test_a_model_cannot_make_a_known_secret_its_own(project):
    (project / ".env").write_text(f"API_KEY={KEY}\nDB_PASSWORD=postgres\n")
    redactor = redactor_for(read_config(), project)
    assert (
        blanked(redactor.own_words(f'f(api_key="{KEY}", password="postgres")')) == 'f(api_key="#", password="postgres")'
    )
    assert blanked(redactor("DB_PASSWORD=postgres")) == "DB_PASSWORD=#"


def test_a_model_may_give_a_name_the_same_ordinary_word_as_the_env_file(project):
    (project / ".env").write_text("QUEUE_OWNER=postgres\n")
    assert redactor_for(read_config(), project).own_words("QUEUE_OWNER: postgres") == "QUEUE_OWNER: postgres"


def test_what_a_model_wrote_into_an_env_file_is_not_learned_as_a_secret(project):
    redactor = redactor_for(read_config(), project)
    redactor.own_words("echo GREETING=hello >> .env")
    redactor.learn_from("GREETING=hello\n", "cat .env")
    assert redactor("GREETING=hello") == "GREETING=hello"


def test_a_word_from_the_env_file_is_hidden_where_a_program_prints_it_as_a_pair(hidden):
    assert hidden("WALLET=otterden\n", "[('WALLET', 'otterden')]") == "[('WALLET', '#')]"
