import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.client.redaction import redact, redact_source

# Put together here, so that no scanner takes this file for a leak.
TAIL = "Zq8rT2vX9mK4pL7wN3cB6yH1dF5gJ0sA" + "e8Ui"
KEY_BLOCK = (
    "-----BEGIN RSA "
    + f"PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n{TAIL}\n{TAIL}\n-----END RSA PRIVATE KEY-----"
)

SECRETS = [
    *(
        ("deploy with {} today", prefix + TAIL)
        for prefix in (
            "ghp_",
            "github_pat_",
            "glpat-",
            "xoxb-",
            "sk-",
            "sk-ant-",
            "sk_live_",
            "AIza",
            "npm_",
            "hf_",
        )
    ),
    ("id {} in us-east-1", "AKIA" + "Q7W3E9R1T5Y2U8I4"),
    ("jwt {}", f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{TAIL}"),
    ("key:\n{}\nend", KEY_BLOCK),
    ("postgres://app:{}@db.internal:5432/shop", "hunter2"),
    ("redis://:{}@cache", "p@ss:w0rd"),
    ("amqp://app:{}@broker/vhost", "ab/cd+ef"),
    ("https://{}@git.example/x.git", TAIL),
    ("https://api.example/v1?api_key={}", TAIL),
    ("https://blob.example/f?sig={}&x=1", TAIL),
    ("Authorization: Bearer {}", "abcdef.ghijkl"),
    ("curl -H 'Authorization: Basic {}' x", "dXNlcjpwYXNz"),
    ("curl -u admin:{} localhost", "swordfish"),
    ("mysql -u root -p{} shop", "swordfish"),
    ("deploy --password {} --force", "hunter2"),
    ("DB_PASSWORD={}", "swordfish"),
    ("DB_PASSWORD={}", "MySecretPassword"),
    ("export API_TOKEN={}", "abcdefgh"),
    ("password={}", "Sup3rSecret!"),
    ("password: {}", "mypassword123"),
    ("aws_secret_access_key = {}", f"wJalr/{TAIL}"),
    ("password: {}", "swordfish"),
    ("SESSION_TOKEN={} next", TAIL * 100),
    ('password = "{}"', "correct horse battery"),
    ('{{"apiKey": "{}", "page": 2}}', "abcdefgh"),
    ('{{\\"password\\": \\"{}\\"}}', "swordfish"),
    ('const clientSecret: string = "{}";', "abcdefgh"),
    ("Server=db;User Id=sa;Pwd={};Encrypt=true", "swordfish"),
    ("the staging password is {} for now", "hunter2"),
    ("the password for the admin user is {}", "Tr0ub4dor&3"),
    ("my api key is {}", TAIL),
    ("数据库密码是 {}，别外传", "hunter2"),
    ("token: password={}", "swordfish"),
    ('password = """{}"""', "hunter2\nabc"),
    ('password="{}"', 'ab\\"cd99'),
    ('password = "{}"', "{x9Kq77"),
    *(("DB_PASSWORD={} next", value) for value in ("Xk3;9fLq,77", "pässw0rd", "пароль123", "Summer(2024)x")),
    ("DB_PASSWORD_ADMIN={}", "swordfish"),
    ('password: Optional[str] = "{}"', "swordfish"),
    ('var password string = "{}"', "swordfish"),
    ('const password =\n    "{}";', "swordfish"),
    ("- name: DB_PASSWORD\n  value: {}", "swordfish"),
    *(
        (template, "Hunter2024x")
        for template in (
            "**Password:** {}",
            "Password for staging: {}",
            "The admin password on staging is {}",
            "set the password to {}",
            "user: admin, pass: {}",
            "DB_PW={}",
            'os.environ.get("DB_PASSWORD", "{}")',
            'process.env.DB_PASSWORD || "{}"',
            'setPassword("{}")',
            "CREATE USER app IDENTIFIED BY '{}'",
            "redis-cli -h cache -a {} ping",
        )
    ),
    *(
        (template, TAIL)
        for template in ("STRIPE_KEY={}", "**API key**: `{}`", "API key for Datadog: {}", '"auth": "{}"')
    ),
    ("jwt_secret: {}", "supersecretvalue"),
    ("define('DB_PASSWORD', '{}');", "swordfish"),
    ("CREATE USER a WITH PASSWORD '{}';", "swordfish"),
    ('<add key="Password" value="{}" />', "swordfish"),
    ('passwordProd = "{}"', "Hunter2xyz"),
    ('stripeKey = "{}"', TAIL),
    ("DBPASS={}", "hunter2x"),
    ('password = "{}"', "$uperSecret"),
    ("cut off: {} and so on", KEY_BLOCK.partition("\n-----END")[0]),
    ("<password>{}</password>", "swordfish"),
]


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_a_secret_goes_and_its_surroundings_stay(template, secret):
    assert redact(template.format(secret)) == template.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "password: string;",
        "token = get_token(request)",
        "const token = await refresh();",
        "password = os.environ['DB_PASSWORD']",
        "login(password=password, token=self.token)",
        "API_KEY=${API_KEY}",
        "if token == expected:",
        "The password is hashed with bcrypt",
        "The token is refreshed every 15 minutes",
        "fix(token): handle expiry",
        "connect({ password: dbPassword, token: API_TOKEN })",
        "max_tokens = 4096",
        "bypass=true and tests pass: 12",
        "use the `<private>` tag",
        "see https://example.com:8080/users/@me",
        "ssh://git@github.com/org/repo.git",
        "task-runner-configuration-for-all and sk-learn-compatible-estimators",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "postgres://app:${DB_PASSWORD}@db/shop",
        "Token::Identifier",
        "Add --password option to login",
        "Authorization: Bearer header is now required",
        'fetch(url, { credentials: "include" })',
        "ssh://git@github.com:org/repo.git@v1",
        "Parse -----BEGIN " + "PRIVATE KEY----- headers in PKCS8\n\nAnd test them",
        'tokenUrl = "https://auth.example/v2"',
        "SyntaxError: Unexpected token: 'import'",
        "We moved the password to argon2id",
        "fix(auth): forgot password: send the email once",
        "pwd: /home/me/app",
        "cache_key = user_id_and_locale and PRIMARY_KEY=id",
        'fields = ["password", "email"]',
        "TOKEN_URL=https://auth.example/v2 PASSWORD_MIN_LENGTH=12",
        'SECRET_KEY=os.getenv("SECRET_KEY")',
        'password = "" or "{password}"',
    ],
)
def test_ordinary_code_and_prose_are_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b\nc</private> d", "a [private] d"),
        ("a <PRIVATE>b</Private> c <private>d</private>", "a [private] c [private]"),
        ("a <private>b <private>c</private> d</private> e", "a [private] e"),
        ("a <private>never closed\nb", "a [private]"),
    ],
)
def test_private_spans(text, expected):
    assert redact(text) == expected


def test_source_keeps_its_line_numbers():
    lines = redact_source(f"a\n{KEY_BLOCK}\nb").split("\n")
    assert (lines[1], lines[6], len(lines)) == ("[redacted]", "b", 7)


FRAGMENTS = [
    "password",
    "token",
    "=",
    ": ",
    " is ",
    '"',
    "'",
    " ",
    "\n",
    "hunter2",
    "x",
    "://",
    "@",
    ":",
    "/",
]
FRAGMENTS += [
    "<private>",
    "</private>",
    "`",
    f"ghp_{TAIL}",
    "Bearer ",
    "--",
    "(",
    "[redacted]",
    "\\",
    "TOKEN=",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_redacting_twice_changes_nothing_more(text):
    assert redact(redact(text)) == redact(text)


@given(st.from_regex(r"[a-zA-Z]{2,12}[0-9][a-zA-Z0-9]{4,12}", fullmatch=True))
def test_any_random_value_after_a_telling_name_goes(value):
    for template in ("password={}", "API_TOKEN={}", "secret: {}", "the password is {}"):
        assert redact(template.format(value)) == template.format("[redacted]")


@pytest.mark.parametrize("opening", ['token = "', "token = \\'", 'token = """'])
def test_an_unclosed_string_of_escapes_does_not_backtrack(opening):
    # With backtracking this takes 2**500 steps, and the test would never end.
    text = opening + "\\x1f" * 500
    assert redact(text).startswith("token = ")
