"""Sandboxes that an issuer's JWT names, with no call to exeat."""

import base64
import hmac
import json
import time

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from servers import bearer, respond_json, rsa_key

from harness.lab import API_CREDENTIAL, API_RULE, SECRET
from harness.sandbox import Sandbox

ISSUER = "https://issuer.test"
KEYS = {
    "rsa": rsa_key(),
    "ec": ec.generate_private_key(ec.SECP256R1()),
    "weak": rsa_key(1024),
    "next": rsa_key(),
}
SETTINGS = {"issuer": ISSUER, "audience": "exeat", "profile": "agent"}
pytestmark = pytest.mark.filterwarnings("ignore:.*key is 1024 bits")


def key_set(*names):
    kinds = {
        name: jwt.algorithms.ECAlgorithm if name == "ec" else jwt.algorithms.RSAAlgorithm
        for name in names
    }
    return {
        "keys": [
            kind.to_jwk(KEYS[name].public_key(), as_dict=True) | {"kid": name}
            for name, kind in kinds.items()
        ]
    }


def token(key="rsa", algorithm=None, headers=None, **claims):
    claims = {
        "iss": ISSUER,
        "aud": ["other", "exeat"],
        "sub": "job-1",
        "exp": time.time() + 600,
    } | claims
    present = {name: value for name, value in claims.items() if value is not None}
    usual = "ES256" if key == "ec" else "RS256"
    return jwt.encode(present, KEYS[key], algorithm or usual, {"kid": key} | (headers or {}))


def start_issuer(lab):
    issuer = lab.origin("issuer.test")
    issuer.published = key_set("rsa", "ec", "weak")
    about = {"issuer": ISSUER, "jwks_uri": f"{ISSUER}/keys"}
    issuer.route("/.well-known/openid-configuration")(
        lambda exchange: respond_json(exchange, about)
    )
    issuer.route("/keys")(lambda exchange: respond_json(exchange, issuer.published))
    return issuer


def holder(lab, text):
    known = {"id": "", "name": "", "token": text, "env": {}}
    return Sandbox(known, lab.gateway.proxy, lab.gateway.transparent, lab.exeat.home / "ca.pem")


def knock(lab, text):
    """A plain request, since a refused CONNECT shows no reason."""
    with holder(lab, text).connect("plain.test", way="plain_proxy") as client:
        return client.post("/", b"a body")


def test_a_kubernetes_token_works_with_no_call_to_exeat(lab):
    issuer, origin = start_issuer(lab), lab.origin()
    (lab.folder / "own").write_text("the-gateways-own-account-token")
    settings = {
        "issuer": ISSUER,
        "audience": "exeat",
        "jwks_secret": "own",
        "claims": {
            "sandbox": "/kubernetes.io/pod/uid",
            "profile": "sub",
            "user": "email",
            "labels": {"pod": "/kubernetes.io/pod/name"},
        },
        "require": {"/kubernetes.io/namespace": "agents"},
        "profiles": {"system:serviceaccount:agents:coder": "agent"},
    }
    credentials = {"api": API_CREDENTIAL["api"] | {"scope": "personal"}}
    lab.serve(
        API_RULE,
        credentials=credentials,
        issuers={"cluster": settings},
        sources={"own": {"file": str(lab.folder / "own")}},
    )
    lab.exeat.set_secret("api", SECRET, "--user", "al@example.test")
    pod = {"namespace": "agents", "pod": {"name": "coder-0", "uid": "8d1c"}}
    claims = {
        "sub": "system:serviceaccount:agents:coder",
        "kubernetes.io": pod,
        "email": "al@example.test",
    }

    for key in ("rsa", "ec"):
        sandbox = holder(lab, token(key, **claims))
        sandbox.env = {"HTTPS_PROXY": f"http://pod:{sandbox.token}@127.0.0.1:{sandbox.proxy[1]}"}
        assert sandbox.curl("--cacert", sandbox.ca_file, "https://api.test/") == "ok"
    assert origin.requests[0].headers.get("x-api-key") == SECRET
    assert {bearer(request) for request in issuer.requests} == {"the-gateways-own-account-token"}
    (listed,) = lab.exeat.json("sandbox", "list")
    assert {
        "kind": "jwt",
        "source": "8d1c",
        "profile": "agent",
        "labels": {"pod": "coder-0"},
    }.items() <= listed.items()

    for change, words in (
        ({"email": "bo@example.test"}, b"another user"),
        ({"sub": "system:serviceaccount:agents:admin"}, b"`profiles`"),
        ({"kubernetes.io": pod | {"namespace": "other"}}, b"`require`"),
    ):
        refused = knock(lab, token(**claims | change))
        assert refused.status == 407 and words in refused.body
    assert sandbox.token.encode() not in b"".join(lab.exeat.files().values())


def encoded(part):
    return (
        base64.urlsafe_b64encode(part if isinstance(part, bytes) else json.dumps(part).encode())
        .decode()
        .rstrip("=")
    )


def forged(algorithm):
    """Signed with the public key as a shared secret, or not at all."""
    public = (
        KEYS["rsa"]
        .public_key()
        .public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    )
    text = f"{encoded({'alg': algorithm, 'kid': 'rsa'})}.{token().split('.')[1]}"
    signature = hmac.digest(public, text.encode(), "sha256") if algorithm == "HS256" else b""
    return f"{text}.{encoded(signature)}"


def with_part(text, index, part):
    parts = text.split(".")
    parts[index] = part
    return ".".join(parts)


BAD_TOKENS = {
    "expired": (lambda: token(exp=time.time() - 1), "expired"),
    "no end": (lambda: token(exp=None), "no exp"),
    "early": (lambda: token(nbf=time.time() + 300), "not valid yet"),
    "audience": (lambda: token(aud="other"), "audience"),
    "no audience": (lambda: token(aud=None), "audience"),
    "issuer": (lambda: token(iss="https://other.test"), "issuer"),
    "no subject": (lambda: token(sub=None), "claim sub"),
    "a line in the subject": (lambda: token(sub="a\nb"), "claim sub"),
    "none": (lambda: forged("none"), "algorithm"),
    "symmetric": (lambda: forged("HS256"), "algorithm"),
    "unlisted algorithm": (lambda: token(algorithm="PS256"), "algorithm"),
    "another's key": (lambda: token("next", headers={"kid": "rsa"}), "no key"),
    "key of another kind": (lambda: token("ec", headers={"kid": "rsa"}), "no key"),
    "its own key": (lambda: token("next", headers={"jwk": key_set("next")["keys"][0]}), "no key"),
    "weak key": (lambda: token("weak"), "no key"),
    "edited": (lambda: with_part(token(), 1, token(sub="job-2").split(".")[1]), "no key"),
    "no signature": (lambda: with_part(token(), 2, ""), "no key"),
    "zero signature": (lambda: with_part(token("ec"), 2, encoded(bytes(64))), "no key"),
    "short signature": (lambda: with_part(token("ec"), 2, "AA"), "no key"),
    "critical": (lambda: token(headers={"crit": ["x"], "x": 1}), "critical"),
    "huge": (lambda: token(filler="x" * 20_000), "16 KiB"),
    "not JSON": (lambda: "a.b.c", "malformed"),
}


@pytest.fixture(scope="module")
def plain(shared_lab):
    start_issuer(shared_lab)
    origin = shared_lab.origin("plain.test", tls=False)
    shared_lab.serve("http://plain.test", issuers={"platform": SETTINGS})
    assert knock(shared_lab, token()).status == 200
    assert origin.requests[0].body == b"a body"
    assert origin.requests[0].headers.get("proxy-authorization") is None
    return origin


@pytest.mark.parametrize("fault", BAD_TOKENS)
def test_a_bad_token_is_refused_with_its_cause(shared_lab, plain, fault):
    make, words = BAD_TOKENS[fault]
    refused = knock(shared_lab, make())
    assert refused.outcome == (407, "unknown_sandbox")
    assert words in refused.json()["error"]["message"]
    assert len(plain.requests) == 1


def test_a_renewed_token_sheds_no_mark_and_no_revocation(lab):
    start_issuer(lab)
    lab.origin("plain.test", tls=False)
    rule = {"allow": "http://plain.test", "marks": ["private", "untrusted"]}
    lab.serve(rule, issuers={"platform": SETTINGS})
    assert knock(lab, token(jti="1")).status == 200
    lab.gateway.restart()
    assert knock(lab, token("ec", jti="2")).outcome == (403, "trifecta")
    lab.exeat.run("sandbox", "revoke", lab.exeat.json("sandbox", "list")[0]["id"])
    lab.gateway.restart()
    assert knock(lab, token(jti="3")).outcome == (403, "revoked")
    assert knock(lab, token(sub="job-2")).status == 200

    lab.reload(rule, issuers={"platform": SETTINGS | {"forget_after": "1ms"}})
    lab.gateway.restart()
    assert knock(lab, token(jti="4")).status == 200


def test_keys_rotate_and_outlast_an_outage(lab):
    issuer = start_issuer(lab)
    lab.origin("plain.test", tls=False)
    lab.serve("http://plain.test", issuers={"platform": SETTINGS | {"jwks_cache": "1s"}})
    assert knock(lab, token()).status == 200
    issuer.published = key_set("next")
    assert knock(lab, token("next")).status == 200
    assert knock(lab, token()).status == 407

    issuer.close()
    time.sleep(1)
    assert knock(lab, token("next")).status == 200
    lab.gateway.restart()
    assert b"cannot be checked" in knock(lab, token("next")).body


def test_a_connection_ends_with_its_token_and_a_sandbox_with_its_issuer(lab):
    lab.origin()
    (lab.folder / "keys.json").write_text(json.dumps(key_set("rsa")))
    lab.serve(
        "api.test", issuers={"platform": SETTINGS | {"jwks_file": str(lab.folder / "keys.json")}}
    )
    with (
        holder(lab, token(exp=time.time() + 3)).connect() as brief,
        holder(lab, token()).connect() as lasting,
    ):
        assert brief.get().status == 200
        brief.wait_until_closed()
        assert lasting.get().status == 200
        lab.reload("api.test")
        assert lasting.get().outcome == (403, "no_rule")


def test_labels_can_be_given_at_registration(lab):
    lab.serve().register("--label", "team=search", "--label", 'note=a=b, "c"')
    labels = {"team": "search", "note": 'a=b, "c"'}
    assert lab.exeat.json("sandbox", "list")[0]["labels"] == labels
    assert lab.exeat.record("sandbox", action="registered")["labels"] == labels
