import base64
import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidecar.core.redaction.redactor import Redactor, count_placeholders, has_placeholder
from sidecar.core.redaction.secret_names import is_secret_name
from sidecar.core.system import paths
from tests.unit.redaction.forms import blanked, redact


def noise(length, seed=0):
    return re.sub(r"\W", "", base64.b64encode(random.Random(seed).randbytes(length * 2)).decode())[:length]


TOKENS = [
    *(start + noise(48) for start in ("sk-" + "or-v1-", "sk-" + "ant-api03-", "gsk_", "xai-", "hf_", "sk_" + "live_")),
    *(start + noise(36) for start in ("gh" + "p_", "npm_", "AI" + "za", "gl" + "pat-", "xox" + "b-12-", "ya29.")),
    "AK" + "IA" + noise(16).upper(),
    "github_" + "pat_" + noise(82),
    "sidecar_win_" + noise(41) + "-_",
    "ey" + f"J{noise(20)}.eyJ{noise(30)}.{noise(43)}",
]
BODY = [*(noise(30, seed) + "+/" + noise(32, seed + 9) for seed in range(4)), noise(10, 5) + "=="]
PEM = ["-----BEGIN RSA " + "PRIVATE KEY-----", *BODY, "-----END RSA " + "PRIVATE KEY-----"]
VIEWS = {
    "plain": "\n".join,
    "crlf": "\r\n".join,
    "numbered": lambda lines: "\n".join(f"{n:6}\t{line}" for n, line in enumerate(lines, 1)),
    "grep": lambda lines: "\n".join(f"deploy/secrets/app.txt:{n}:{line}" for n, line in enumerate(lines, 1)),
    "added": lambda lines: "\n".join(f"+{line}" for line in lines),
    "removed": lambda lines: "\n".join(f"-{line}" for line in lines),
    "json": lambda lines: json.dumps({"output": "\n".join(lines)}),
    "numbered json": lambda lines: json.dumps("\n".join(f"{n}\t{line}" for n, line in enumerate(lines, 1))),
}


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_has_one_placeholder_however_it_is_found(token):
    placeholder = redact(token)
    assert blanked(placeholder) == "#"
    for form in ("鍵は{}。", "use {}.", "API_KEY={}", '"a\\n{}"', "Authorization: Bearer {}", "https://me:{}@host/x"):
        assert redact(form.format(token)) == Redactor([token])(form.format(token)) == form.format(placeholder)


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_env_values_go_behind_any_prefix_with_the_same_placeholders(view):
    lines = ["DB_PASSWORD=postgres", 'export JWT_SECRET="two words"', "api_token=hunter", "MAPS_KEY='a#b1'", "PORT=80"]
    hidden = redact("\n".join(lines))
    assert blanked(hidden) == "DB_PASSWORD=#\nexport JWT_SECRET=\"#\"\napi_token=#\nMAPS_KEY='#'\nPORT=80"
    assert redact(view(["# Settings", *lines])) == view(["# Settings", *hidden.split("\n")])


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("part", [slice(None), slice(None, 4), slice(None, -1), slice(2, None)])
def test_a_private_key_goes_line_by_line_even_when_cut_off(view, part):
    hidden = redact("\n".join(PEM)).split("\n")
    assert [blanked(line) for line in hidden] == [PEM[0], *"#####", PEM[-1]]
    assert redact(view(PEM[part])) == view(hidden[part])
    assert count_placeholders(redact(view(PEM[part]))) == 1


@pytest.mark.parametrize(
    "text",
    [
        " ".join(PEM),
        "".join(PEM),
        'PRIVATE_KEY="' + "\\n".join(PEM) + '"',
        json.dumps(json.dumps({"private_key": "\n".join(PEM)})),
        json.dumps("\n".join(PEM)).replace("/", "\\/"),
        "\n".join(f'    "{line}\\n"' for line in PEM),
        "\n".join([PEM[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,00", "", *PEM[1:]]),
    ],
)
def test_a_private_key_goes_however_it_is_written(text):
    assert not [line for line in BODY if line[:10] in redact(text) or line[-10:] in redact(text)]


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("postgres://app:{}@db:5432/shop", "p@ss%21word"),
        ("redis://:{}@cache", "%40%23abc"),
        ("curl -H 'Authorization: Basic {}' host", "dXNlcjpodW50ZXIy"),
        ('{{"max_token":4096,"access_token":"{}"}}', noise(24)),
        ('const apiKey = "{}";', "3f9a1c0e7b2d4865a1f0c3d9e8b74a52"),
        ("aws_secret_access_key = {}", noise(20) + "/" + noise(19, 1)),
        ("  client_secret: {}", noise(24)),
        ("  POSTGRES_PASSWORD: {}", "swordfish"),
        ("connect(user='a', password='{}')", "hunter2!"),
        ("GET /v1?sort_key=name&api_key={}&page=2", noise(24)),
        ("Server=db;Password={};Encrypt=yes", "Tr0ub4dor"),
        ("mysql --password={} shop", "hunter"),
        ("//registry/:_authToken={}", noise(24)),
        ("\ufeffDB_PASS={}\r\n", "пароль12"),
        ("SECRET_KEY_BASE={}", "ab'cd,e;f\\g"),
        ("DB_PASSWORD={}", "12345678"),
        ('{{"token_url": "https://host/cb?token={}"}}', noise(24)),
        ("cache_key=https://host/?api_key={}", noise(24)),
        ("run(['-e', 'DB_PASS', 'MY_PASS={}'])", "hunter"),
        ("mysql --password {} shop", "hunter22"),
        ("deploy --api-key '{}' --fast", noise(24)),
        ("mysqldump -u root -p{} shop", "hunter"),
        ("sshpass -p '{}' ssh db", "two words"),
        ("docker login -u me -p {} host", "hunter"),
        ("curl -s \\\n  -u admin:{} host", "hunter"),
        ('curl --user "admin:{}" host', "hunter"),
        ("ENV DB_PASSWORD {}\n", "swordfish"),
        ("<server><password>{}</password></server>", "swordfish"),
        ('<add key="ApiKey" value="{}" />', noise(24)),
        ("- name: DB_PASSWORD\n  value: {}\n", "swordfish"),
        ('    12\t- name: API_TOKEN\r\n    13\t  value: "{}"', "swordfish"),
        ('{{"name":"DB_PASSWORD","value":"{}"}}', "swordfish"),
        ("define('DB_PASSWORD', '{}');", "hunter22"),
        ("Server=db;Password={};User Id=sa", "SuperSecret"),
        ("SMTP_PASSWORD={}\n", "qwhd kzpe mvnr tyab"),
        ("aws.secret.key={}", noise(20) + "/" + noise(19, 1)),
        ("a\n-jwt.secret={}\n", "mySigningPhrase"),
        ("token: {}\n", "hvs." + noise(30)),
        ("password = {}\n", "Blue.Sky2024"),
        ("  password: {}\n", "xK9(mP2qL7!"),
        ("password" + " " * 30 + '= "{}"', "hunter2!"),
        ("DB_PASSWORD={}\n", "(af4n)w!8MZ)-Sie"),
        ('["--access-token", "{}"]', "sbp_" + "3f9a1c0e7b" * 4),
        ("https://{}@host/repo", noise(32)),
    ],
)
def test_a_secret_is_known_by_its_place(form, secret):
    assert blanked(redact(form.format(secret))) == form.format("#")


@pytest.mark.parametrize("view", [view for name, view in VIEWS.items() if name != "grep"])
@pytest.mark.parametrize(
    "form",
    [
        "const secret = process.env.JWT_SECRET || '{}';",
        'const API_KEY: &str = "{}";',
        '#define WIFI_PASSWORD "{}"',
        "auth: {{ user: 'a', pass: '{}' }}",
        "CREATE USER app WITH PASSWORD '{}';",
        "<key>API_KEY</key>\n\t<string>{}</string>",
        '"args": [\n  "--access-token",\n  "{}"\n]',
        'variable "db_password" {{\n  default = "{}"\n}}',
        "the password is {}",
        "API key: {}",
    ],
)
def test_a_generated_value_goes_when_it_is_near_a_secret_name_in_any_syntax(form, view):
    assert blanked(redact(view(form.format(noise(32)).split("\n")))) == view(form.format("#").split("\n"))


@pytest.mark.parametrize(
    "text",
    [
        "token = get_token()",
        "Fix auth\n9fceb02d0ae598e95dc970b74767f19372d61af8 Add a token\nprivate_key: ed25519.Ed25519PrivateKey,",
        "find /var/lib/mysql -print; gcc $(mysql_config) -pthread; docker run --name mysql -p3306:3306",
        'TOKEN="Bearer $ACCESS"\nRESET_PASSWORD = "auth/resetPassword"\nPASSWORD_SALT_ROUNDS=1000\nTLS_KEY=server.key',
        'AUTH_STRATEGY=oauth2\nSTORAGE_KEY="todos"\nexistingSecret: postgres14-auth',
        "API_KEY=${X}\nTOKEN=$TOKEN\nSECRET=$(cat f)\nAPI_KEY=\nNEXT=value\nAPI_KEY=<your key>\nAPI_KEY=your-key-here",
        "MAX_TOKENS=4096\nTOKEN_FILE=token.txt\nUSE_AUTH_TOKEN=true\nPWD=/home/dev\nPUBLIC_KEY=abcd1234",
        'commit 9fceb02d0ae598e95dc970b74767f19372d61af8 {"key": "123e4567-e89b-12d3-a456-426614174000"}',
        "Client(api_key=api_key, token=self.token, PASSWORD=settings.PASSWORD)",
        'password: str\nTOKEN_KEY = "access_token"\nsecret = os.environ["SECRET"]\n"password": "Enter a password"',
        'url = "PASSWORD=" + password + "&x"',
        "<div class='sk-loading-spinner-wrapper'> task-1234567890123456789012345",
        "http://localhost:8080/a@b postgres://user:${PASSWORD}@db git@github.com:a/b.git",
        'headers = {"Authorization": f"Bearer {token}"}',
        "http://localhost:8080?email=a@example.com",
        "--password PASSWORD, or the --token flag; --password-stdin --api-key $KEY --sort-key 2027-01-04T10",
        "mkdir -p build/out2 && docker run -u 1000:1000 -p 8080:80 shop; mysql -u root -p shop; curl -u me:$PASS host",
        "ENV TOKEN_FILE /run/token\nENV API_KEY ${API_KEY}\nENV NODE_ENV production",
        "- name: DB_PASSWORD\n  valueFrom:\n- name: TOKEN_TTL\n  value: 3600s",
        "<password>${env.PASSWORD}</password> <label for=password>Remember</label> ('PASSWORD', 'USERNAME')",
        "{email:!0,password:!0,range:!0}",
        f'START = "{PEM[0]}"\nEND = "{PEM[-1]}"',
    ],
)
def test_ordinary_code_is_left_alone(text):
    assert redact(text) == text
    assert not paths.data_dir().exists()


def test_a_known_value_goes_also_when_escaped_or_encoded():
    assert blanked(Redactor(['a"b/c d1'])('a"b/c d1, a\\"b/c d1, a%22b%2Fc%20d1')) == "#, #, #"


def test_only_the_files_own_secrets_are_restored():
    original = "\r\n".join(["DB_PASSWORD=hunter2", *PEM, "PORT=80"])
    foreign = redact(TOKENS[0])
    written = redact(original).replace("PORT=80", f"PORT=81 {foreign}")
    assert Redactor().restore(written, original) == original.replace("PORT=80", f"PORT=81 {foreign}")
    assert has_placeholder(foreign)
    assert not has_placeholder("[REDACTED:]")
    assert count_placeholders(written + foreign) == 3


PIECES = [
    *TOKENS[:8],
    *PEM,
    "API_KEY=",
    "password: ",
    "://u:",
    "curl -u a:",
    " --password ",
    "<password>",
    "</",
    "DB_PASS\n value: ",
    "@h",
    "\n",
    "\\n",
    " ",
    '"',
    "+",
    "é",
    "\ud800",
    "word1",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*PIECES, "known-value", "[REDACTED:secret:00000000]"]), max_size=14).map("".join))
def test_redaction_is_idempotent_reversible_and_keeps_lines(text):
    redactor = Redactor(["known-value", "REDACTED"])
    hidden = redactor(text)
    assert redactor(hidden) == hidden
    assert redactor.restore(hidden, text) == text
    assert hidden.count("\n") == text.count("\n")
    assert "known-value" not in hidden


def test_names_of_secrets_are_told_from_names_about_them():
    secret = "GH_TOKEN PGPASSWORD AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY STRIPE_KEY MYSQL_PWD clientSecret API_KEY_2"
    plain = "PATH PWD OLDPWD SSH_AUTH_SOCK MAX_TOKENS TOKENIZERS_PARALLELISM GIT_AUTHOR_NAME GIT_CONFIG_KEY_0 KEYMAP"
    assert [name for name in f"{secret} {plain}".split() if is_secret_name(name)] == secret.split()


@pytest.mark.parametrize(
    "form",
    [
        "a.datasource.password={}",
        "     1→db_password={}",
        "1a2b (A 2026 12) db_password={}",
        "  DB_PASSWORD: {}\n",
        "PASSWORD = '{}'",
    ],
)
def test_a_password_made_of_words_goes_from_settings_files(form):
    assert "Tangerine" not in Redactor()(form.format("TangerineDream"))
