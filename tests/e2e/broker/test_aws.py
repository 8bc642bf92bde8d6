"""boto3 with placeholder keys, against moto with its signature checks on, and against botocore."""

import base64
import hashlib
import json
import sys
import zlib
from types import SimpleNamespace
from urllib.parse import parse_qsl

import pytest
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from moto import settings
from moto.iam.models import iam_backends
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from servers import serve_wsgi

from harness.codings import leaks
from harness.lab import SECRET

REGION = "eu-west-1"
S3, STS, SQS = (f"{service}.{REGION}.amazonaws.com" for service in ("s3", "sts", "sqs"))
ANYTHING = {
    "Version": "2012-10-17",
    "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}],
}
KEY_ID = "MADEUPKEYID000000001"
PRELUDE = """
import boto3, hashlib, io, requests
from botocore.config import Config
config = Config(s3={"addressing_style": "path"}, retries={"total_max_attempts": 1})
s3 = boto3.client("s3", config=config)
"""


def run_boto3(sandbox, script, status=0):
    done = sandbox.run(sys.executable, "-c", PRELUDE + script, status=status)
    return (done.stderr if status else done.stdout).strip()


def serve(lab, hosts, key, **keys):
    credential = {"type": "aws", "region": REGION, "hosts": hosts, **keys}
    rules = [{"allow": host, "credential": "aws"} for host in hosts]
    return lab.serve(*rules, credentials={"aws": credential}, secrets={"aws": key}).register()


@pytest.fixture
def moto(lab, monkeypatch):
    monkeypatch.setattr(settings, "INITIAL_NO_AUTH_ACTION_COUNT", 0)
    iam, name = iam_backends["123456789012"]["aws"], lab.folder.name
    iam.create_user("us-east-1", name)
    iam.put_user_policy(name, "all", json.dumps(ANYTHING))
    key = iam.create_access_key(name)
    trust = {
        "Effect": "Allow",
        "Action": "sts:AssumeRole",
        "Principal": {"AWS": iam.get_user(name).arn},
    }
    role = iam.create_role(
        name, json.dumps(ANYTHING | {"Statement": [trust]}), "/", None, "", [], None
    )
    iam.put_role_policy(name, "all", json.dumps(ANYTHING))

    app = DomainDispatcherApplication(create_backend_app)
    origins = {host: lab.origin(host) for host in (S3, STS, SQS)}
    for origin in origins.values():
        origin.handler = lambda exchange: serve_wsgi(app, exchange)
    return SimpleNamespace(
        id=key.access_key_id, secret=key.secret_access_key, role=role.arn, origins=origins
    )


def test_boto3_works_under_a_role_named_after_its_sandbox(lab, moto):
    first = serve(lab, [S3, STS, SQS], f"{moto.id}:{moto.secret}", role=moto.role, policy=ANYTHING)
    script = f"""
s3.create_bucket(Bucket="files", CreateBucketConfiguration={{"LocationConstraint": "{REGION}"}})
s3.put_object(Bucket="files", Key="notes/a.txt", Body=b"hello")
assert s3.get_object(Bucket="files", Key="notes/a.txt")["Body"].read() == b"hello"
url = s3.generate_presigned_url("get_object", {{"Bucket": "files", "Key": "notes/a.txt"}})
assert requests.get(url).content == b"hello"

large = b"".join(b"line %d of the file\\n" % n for n in range(1_000_000))
s3.upload_fileobj(io.BytesIO(large), "files", "large")
s3.download_fileobj("files", "large", back := io.BytesIO())
assert back.getvalue() == large

sqs = boto3.client("sqs")
queue = sqs.create_queue(QueueName="work")["QueueUrl"]
sqs.send_message(QueueUrl=queue, MessageBody="to do")
assert sqs.receive_message(QueueUrl=queue)["Messages"][0]["Body"] == "to do"
"""
    run_boto3(first, script)
    second = lab.gateway.register()
    for sandbox in (first, second):
        caller = run_boto3(sandbox, 'print(boto3.client("sts").get_caller_identity()["Arn"])')
        assert caller.endswith(f"/{sandbox.id}")

    forms = [dict(parse_qsl(request.body.decode())) for request in moto.origins[STS].requests]
    assumed = [form for form in forms if form["Action"] == "AssumeRole"]
    assert [form["RoleSessionName"] for form in assumed] == [first.id, second.id]
    assert json.loads(assumed[0]["Policy"]) == ANYTHING
    assert assumed[0]["DurationSeconds"] == "900"


def test_moto_does_check_signatures(lab, moto):
    sandbox = serve(lab, [S3, STS], f"{moto.id}:{SECRET}")
    assert "SignatureDoesNotMatch" in run_boto3(sandbox, "s3.list_buckets()", status=1)
    lab.exeat.set_secret(
        "aws", f"[default]\naws_access_key_id = {moto.id}\naws_secret_access_key = {moto.secret}\n"
    )
    run_boto3(sandbox, "s3.list_buckets()")


def test_the_reason_of_sts_reaches_the_sandbox(lab, moto):
    refused = serve(lab, [S3], f"{moto.id}:{SECRET}", role=moto.role, services="s3").get(f"{S3}/")
    assert refused.outcome == (502, "credential_unavailable")
    assert b"SignatureDoesNotMatch" in refused.body


def check_signature(exchange, service, session=None):
    """As botocore would have signed what the origin got."""
    parts = dict(
        part.split("=")
        for part in exchange.headers.get("authorization").split(" ", 1)[1].split(", ")
    )
    assert (
        parts["Credential"].startswith(f"{KEY_ID}/")
        and f"/{REGION}/{service}/" in parts["Credential"]
    )
    signed = parts["SignedHeaders"].split(";")
    headers = {name: exchange.headers.get(name) for name in signed if name != "host"}
    assert {n.lower() for n, _ in exchange.headers if n.lower().startswith("x-amz-")} <= set(signed)
    request = AWSRequest(
        exchange.method,
        f"https://{exchange.authority}{exchange.target}",
        headers,
        bytes(exchange.body),
    )
    request.context["timestamp"] = headers["x-amz-date"]
    auth = (S3SigV4Auth if service == "s3" else SigV4Auth)(
        Credentials(KEY_ID, SECRET, session), service, REGION
    )
    assert parts["Signature"] == auth.signature(
        auth.string_to_sign(request, auth.canonical_request(request)), request
    )


def test_the_path_is_encoded_once_for_s3_and_twice_elsewhere(lab, origin_protocol):
    bedrock = f"bedrock-runtime.{REGION}.amazonaws.com"
    origins = {
        "s3": lab.origin(S3, origin_protocol),
        "bedrock": lab.origin(bedrock, origin_protocol),
    }
    for origin in origins.values():
        origin.handler = lambda exchange: exchange.respond()
    session = "a-session/token+0123456789="
    sandbox = serve(lab, [S3, bedrock], f"{KEY_ID}:{SECRET}:{session}")
    script = """
for key in ("a b+c.txt", "caf\\u00e9/100%~*.txt", "a//b=c&d", "x:y@z,(1)"):
    s3.put_object(Bucket="files", Key=key, Body=b"text", Metadata={"note": "two  spaces"})
s3.delete_object(Bucket="files", Key="k", VersionId="a b/c+d=")
models = boto3.client("bedrock-runtime")
for model in ("vendor.model-v1:0", "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/m:0"):
    models.invoke_model(modelId=model, body=b"{}" + b" " * 3_000_000)
"""
    run_boto3(sandbox, script)
    assert [len(origin.requests) for origin in origins.values()] == [5, 2]
    assert origins["bedrock"].targets[0] == "/model/vendor.model-v1%3A0/invoke"
    for service, origin in origins.items():
        for request in origin.requests:
            check_signature(request, service, session)
            assert request.headers.get("x-amz-security-token") == session

    origins["s3"].handler = lambda exchange: exchange.respond(f"{SECRET} {session}".encode())
    echo = sandbox.get(f"{S3}/", signed_by(sandbox)).body
    assert echo and not leaks(SECRET, echo) and not leaks(session, echo)


def signed_by(sandbox, service="s3", key_id=None, **headers):
    scope = f"{key_id or sandbox.env['AWS_ACCESS_KEY_ID']}/20200101/{REGION}/{service}/aws4_request"
    authorization = (
        f"AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host;x-amz-date, Signature=00"
    )
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return {"Authorization": authorization, "X-Amz-Date": "20200101T000000Z", **named}


def signed_chunks(data, size, trailer=b""):
    """As the SDK for Java sends them."""
    pieces = [data[at : at + size] for at in range(0, len(data), size)]
    signature = b";chunk-signature=" + b"0" * 64 + b"\r\n"
    return (
        b"".join(b"%x%s%s\r\n" % (len(p), signature, p) for p in pieces)
        + b"0"
        + signature
        + trailer
        + b"\r\n"
    )


def put_chunks(sandbox, data, size, trailer=b"", length=None):
    headers = signed_by(
        sandbox,
        content_encoding="aws-chunked",
        x_amz_content_sha256="STREAMING-AWS4-HMAC-SHA256-PAYLOAD" + ("-TRAILER" if trailer else ""),
        x_amz_decoded_content_length=str(length or len(data)),
    )
    return sandbox.request("PUT", f"{S3}/files/k", headers, signed_chunks(data, size, trailer))


@pytest.mark.parametrize("lines", [10, 300_000])
def test_chunks_signed_with_a_placeholder_are_sent_unsigned(lab, lines):
    origin = lab.origin(S3)
    sandbox = serve(lab, [S3], f"{KEY_ID}:{SECRET}")
    data = b"a line of text\n" * lines
    checksum = b"x-amz-checksum-crc32:" + base64.b64encode(zlib.crc32(data).to_bytes(4)) + b"\r\n"
    assert put_chunks(sandbox, data, 9000).status == 200
    assert (
        put_chunks(sandbox, data, 9000, checksum + b"x-amz-trailer-signature:00\r\n").status == 200
    )

    plain, framed = origin.requests
    assert hashlib.sha256(plain.body).digest() == hashlib.sha256(data).digest()
    assert plain.headers.get("x-amz-content-sha256") == "UNSIGNED-PAYLOAD"
    assert plain.headers.get("content-encoding") is None
    assert framed.headers.get("x-amz-content-sha256") == "STREAMING-UNSIGNED-PAYLOAD-TRAILER"
    assert (
        framed.body.endswith(b"\r\n0\r\n" + checksum + b"\r\n") and b"signature" not in framed.body
    )
    for request in origin.requests:
        check_signature(request, "s3")


def test_what_cannot_be_signed_or_must_not_be_never_leaves(lab):
    origin = lab.origin(S3)
    sandbox = serve(lab, [S3], f"{KEY_ID}:{SECRET}", services=["s3", "sqs"])
    placeholder = sandbox.env["AWS_ACCESS_KEY_ID"]
    events = signed_by(sandbox, x_amz_content_sha256="STREAMING-AWS4-HMAC-SHA256-EVENTS")
    foreign, bad = (403, "foreign_credential"), (400, "bad_request")

    assert sandbox.get(f"{S3}/", signed_by(sandbox, key_id="SOMEBODYELSESKEY")).outcome == foreign
    assert sandbox.get(f"{S3}/?AWSAccessKeyId=SOMEBODYELSESKEY&Signature=x").outcome == foreign
    assert sandbox.get(f"{S3}/", {"Authorization": f"Bearer {placeholder}"}).outcome == foreign
    assert sandbox.get(f"{S3}/", signed_by(sandbox, "iam")).outcome == (403, "no_rule")
    assert sandbox.get(f"{S3}/").outcome == bad
    assert sandbox.post(f"{S3}/", b"x", events).outcome == bad
    assert put_chunks(sandbox, b"some text", 4, length=5).outcome == bad
    assert put_chunks(sandbox, b"some text", 4, b"x-other:1\r\n").outcome == bad
    assert put_chunks(sandbox, f"key: {SECRET}\n".encode(), 3).outcome == (403, "sensitive_data")
    assert not origin.requests
