"""Google's own library, with no key, against stand-ins that verify what exeat signs."""

import json
import sys
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl

import jwt
from servers import bearer, new_token, pem, respond_json, rsa_key

from harness.codings import leaks

KEY = rsa_key()
ACCOUNT = "agents@made-up.iam.gserviceaccount.com"
READER = "reader@made-up.iam.gserviceaccount.com"
TOKEN_URL = "https://oauth2.googleapis.com/token"
SCOPES = "https://www.googleapis.com/auth/"
FILE = {
    "type": "service_account",
    "client_email": ACCOUNT,
    "private_key_id": "k1",
    "token_uri": TOKEN_URL,
}
CALL = """
from google.auth.transport.requests import AuthorizedSession
answer = AuthorizedSession(credentials).get("https://storage.googleapis.com/b")
print(answer.text, credentials.token)
"""
BY_DEFAULT = (
    "import google.auth\ncredentials, project = google.auth.default()\nprint(project)" + CALL
)


class Google:
    def __init__(self, lab):
        # From each token to its account and scopes.
        self.tokens = {}
        self.wishes = []
        lab.origin("oauth2.googleapis.com").route("/token")(self.token)
        lab.origin("metadata.google.internal", tls=False).handler = self.metadata
        iam = lab.origin("iamcredentials.googleapis.com", "h2")
        iam.route(f"/v1/projects/-/serviceAccounts/{READER}:generateAccessToken")(self.impersonate)
        self.storage = lab.origin("storage.googleapis.com", "h2")
        self.storage.handler = lambda exchange: exchange.respond(
            self.tokens[bearer(exchange)].encode()
        )

    def issue(self, account, scopes):
        self.tokens[token := new_token()] = f"{account} {scopes}"
        return token

    def token(self, exchange):
        form = dict(parse_qsl(exchange.read_all().decode()))
        assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
        assert jwt.get_unverified_header(form["assertion"])["kid"] == "k1"
        claims = jwt.decode(form["assertion"], KEY.public_key(), ["RS256"], audience=TOKEN_URL)
        assert claims["exp"] - claims["iat"] <= 3600
        respond_json(
            exchange,
            {"access_token": self.issue(claims["iss"], claims["scope"]), "expires_in": 3599},
        )

    def metadata(self, exchange):
        assert exchange.headers.get("metadata-flavor") == "Google"
        scopes = dict(parse_qsl(exchange.target.partition("?")[2]))["scopes"]
        respond_json(exchange, {"access_token": self.issue("machine", scopes), "expires_in": 3599})

    def impersonate(self, exchange):
        wish = json.loads(exchange.read_all())
        self.wishes.append((self.tokens[bearer(exchange)], wish["lifetime"]))
        ends = (datetime.now(UTC) + timedelta(minutes=10)).strftime("%Y-%m-%dT%H:%M:%SZ")
        respond_json(
            exchange, {"accessToken": self.issue(READER, *wish["scope"]), "expireTime": ends}
        )


def serve(lab, *rules, **keys):
    credential = {
        "type": "gcp",
        "hosts": ["storage.googleapis.com"],
        "scopes": "devstorage.read_only",
        "project": "made-up",
        **keys,
    }
    return lab.serve(
        *rules,
        {"allow": "storage.googleapis.com", "credential": "gcp"},
        credentials={"gcp": credential},
        secrets={"gcp": json.dumps(FILE | {"private_key": pem(KEY)}, indent=2)},
    ).register()


def test_default_credentials_work_with_no_key_in_the_sandbox(lab):
    google = Google(lab)
    project, account, scope, token = serve(lab).run(sys.executable, "-c", BY_DEFAULT).stdout.split()
    assert (project, account, scope) == ("made-up", ACCOUNT, SCOPES + "devstorage.read_only")
    assert token.startswith("exeat-placeholder-") and len(google.tokens) == 1


def test_a_library_that_insists_on_a_key_file_takes_a_worthless_one(lab):
    Google(lab)
    script = f"""from google.oauth2.service_account import Credentials
file = {FILE | {"private_key": pem(rsa_key())}}
credentials = Credentials.from_service_account_info(file, scopes=["x"])"""
    assert serve(lab).run(sys.executable, "-c", script + CALL).stdout.startswith(ACCOUNT)


def test_the_gateways_own_identity_impersonates_and_stays_out_of_reach(lab):
    google = Google(lab)
    sandbox = serve(lab, identity="gateway", impersonate=READER, lifetime="10m")
    assert (
        sandbox.get("storage.googleapis.com/").body.decode()
        == f"{READER} {SCOPES}devstorage.read_only"
    )
    assert google.wishes == [(f"machine {SCOPES}cloud-platform", "600s")]
    direct = sandbox.connect("metadata.google.internal", way="plain_proxy").get(
        "/", {"Metadata-Flavor": "Google"}
    )
    assert direct.outcome == (403, "no_rule")


def test_the_private_key_is_masked_however_its_file_is_written(lab):
    google = Google(lab)
    google.storage.handler = lambda exchange: exchange.respond(
        (pem(KEY) + json.dumps(pem(KEY))).encode()
    )
    answer = serve(lab).get("storage.googleapis.com/")
    assert answer.status == 200
    assert not any(leaks(line, answer.body) for line in pem(KEY).splitlines()[8:-2])
