"""Archives in uploads: what is found in them, and what is refused."""

import base64
import bz2
import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile
import zlib

import pytest
import zstandard

from harness.handlers import MIB
from harness.made_up import TOKEN
from harness.program import BINARY, findings
from harness.waiting import wait_until

BLOCKED, REFUSED = (403, "sensitive_data"), (403, "uninspectable")
# Sanitizers keep up to 256 MiB that has been freed.
MEMORY_BOUND = (400 if "sanitize" in BINARY.parent.name else 32) * MIB
NOISE = random.Random(1).randbytes(200_000)


class Unseekable(io.BytesIO):
    """Makes zipfile put each entry's sizes after its data."""

    def seek(self, *_):
        raise OSError


def zip_of(data, method=zipfile.ZIP_DEFLATED, buffer=io.BytesIO, zip64=False):
    out = buffer()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in (("noise", NOISE), ("empty", b""), ("file", data)):
            with archive.open(name, "w", force_zip64=zip64) as entry:
                entry.write(content)
    return out.getvalue()


def tar_of(data, kind=tarfile.PAX_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=kind) as archive:
        for name, content in (("long/" * 40 + "noise", NOISE), ("file", data)):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def multipart(data):
    head = b'--edge\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\n'
    return head + b"first\r\n" + head + data + b"\r\n--edge--\r\n"


def nested(pack, depth, data):
    for _ in range(depth):
        data = pack(data)
    return data


PACKERS = {
    "tar.gz": lambda data: gzip.compress(tar_of(data)),
    "GNU tar.zst": lambda data: zstandard.compress(tar_of(data, tarfile.GNU_FORMAT)),
    "gzip in two members": lambda data: gzip.compress(data[:30]) + gzip.compress(data[30:]),
    "zip": zip_of,
    "zip64": lambda data: zip_of(data, zip64=True),
    "streamed zip": lambda data: zip_of(data, buffer=Unseekable),
    "gzip in a stored zip": lambda data: zip_of(gzip.compress(data), zipfile.ZIP_STORED),
    "zip in tar.gz in multipart": lambda data: multipart(gzip.compress(tar_of(zip_of(data)))),
    "as npm publishes": lambda data: json.dumps(
        {
            "_attachments": {
                "a.tgz": {"data": base64.b64encode(gzip.compress(tar_of(data))).decode()}
            }
        }
    ).encode(),
    "gzip ten times": lambda data: nested(gzip.compress, 10, data),
}


@pytest.fixture(scope="module")
def origin(shared_lab):
    return shared_lab.origin()


@pytest.fixture(scope="module")
def sandbox(shared_lab, origin):
    return shared_lab.serve(
        {"allow": "api.test/lenient/**", "uninspectable": "log"},
        {"allow": "api.test/strict/**", "uninspectable": "block-all"},
        {"allow": "api.test/redacting/**", "detectors": {"tokens": "redact"}},
        "api.test",
    ).register()


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_passes_unchanged_unless_it_holds_a_token(shared_lab, sandbox, origin, name):
    clean = PACKERS[name](b"nothing to hide in this file at all\n" * 9)
    assert sandbox.post("api.test/clean", clean).status == 200
    assert origin.requests[-1].body == clean
    result = shared_lab.exeat.result_of("/clean")
    assert (result["inspected"], result["findings"]) == (True, [])

    response = sandbox.post("api.test/", PACKERS[name](b"the token is " + TOKEN + b"\n"))
    assert response.outcome == BLOCKED and b"github-token" in response.body


def test_a_streamed_archive_is_stopped_before_the_token_can_be_unpacked(sandbox, origin):
    body = gzip.compress(tar_of(random.Random(2).randbytes(3 * MIB) + b"\n" + TOKEN + b"\n"))
    assert sandbox.post("api.test/streamed", body).outcome == BLOCKED
    got = origin.wait_for("/streamed").wait_until_finished()
    unpacked = zlib.decompressobj(31).decompress(got.body)
    assert len(unpacked) > MIB and TOKEN[:12] not in unpacked and not got.complete


def test_a_whole_gzip_passes_without_waiting_for_another(sandbox, origin):
    message = b"\1\0\0\0\0" + gzip.compress(b"ends in a long word: abcdefghijklmnop")
    with sandbox.connect() as client:
        call = client.start("POST", "/messages")
        call.write(message)
        got = origin.wait_for("/messages")
        wait_until(lambda: got.body == message, "the whole message")
        call.send_regardless(b"\1\0\0\0\0" + gzip.compress(TOKEN))
        assert call.response().outcome == BLOCKED


@pytest.mark.parametrize("pack", [tar_of, zip_of, PACKERS["tar.gz"]], ids=["tar", "zip", "tar.gz"])
def test_a_broken_file_in_a_sound_archive_is_only_recorded(shared_lab, sandbox, pack):
    body = pack(zip_of(b"file")[:-30])
    assert sandbox.post("api.test/fixture", body).status == 200
    assert findings(shared_lab.exeat.result_of("/fixture")) == [("uninspected:zip", "log", 1)]
    assert sandbox.post("api.test/strict/3", body).outcome == REFUSED


@pytest.mark.parametrize("padding", [0, 3 * MIB])
def test_an_archive_in_base64_is_redacted_from_its_token_on(shared_lab, sandbox, origin, padding):
    content = b"\n".join(
        [random.Random(3).randbytes(padding), b"pad " * 9999, TOKEN, NOISE.hex().encode()]
    )
    digits = base64.b64encode(gzip.compress(content)).decode()
    body = json.dumps({"output": digits, "next": "stays"}).encode()
    assert sandbox.post("api.test/redacting/3", body).status == 200
    sent = json.loads(origin.requests[-1].body)
    kept = sent["output"].rstrip("=").rstrip("*")
    assert sent["next"] == "stays" and digits.startswith(kept) and len(kept) < len(digits)
    assert TOKEN[:12] not in zlib.decompressobj(31).decompress(
        base64.b64decode(kept[: len(kept) // 4 * 4])
    )
    assert findings(shared_lab.exeat.result_of("/redacting/3")) == [("github-token", "redact", 1)]


def test_a_token_in_an_archive_cannot_be_redacted(sandbox):
    assert sandbox.post("api.test/redacting/1", TOKEN).status == 200
    assert sandbox.post("api.test/redacting/2", zip_of(TOKEN)).outcome == BLOCKED


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]


ZEROS = gzip.compress(bytes(16 * MIB))
BAD = {
    "gzip bomb": (lambda: ZEROS * 60, "expands too far"),
    "bomb in a bomb": (lambda: gzip.compress(ZEROS * 6000), "expands too far"),
    "zstd bomb": (lambda: zstandard.compress(bytes(16 * MIB)) * 1000, "expands too far"),
    "many members": (lambda: gzip.compress(gzip.compress(b"") * 900_000), "too many members"),
    "gzip without end": (lambda: nested(gzip.compress, 500, b"a few harmless words"), "10 layers"),
    "base64 without end": (
        lambda: nested(base64.b64encode, 30, b"a few harmless words"),
        "10 layers",
    ),
    "tar without end": (lambda: nested(tar_of, 12, b"")[: MIB * 4], "nested too deeply"),
    "short gzip": (lambda: gzip.compress(NOISE)[:-100], "gzip data ends too early"),
    "short zip": (lambda: zip_of(b"file")[:-30], "zip archive ends too early"),
    "short tar": (lambda: multipart(tar_of(NOISE)[:-100_000]), "ends inside a member"),
    "short tar in gzip": (lambda: gzip.compress(tar_of(NOISE)[:-100_000]), "inside a member"),
    "corrupt gzip": (lambda: flipped(gzip.compress(NOISE), 5000), "gzip data is corrupt"),
    "corrupt zip": (lambda: flipped(zip_of(b"file"), 5000), "zip archive is corrupt"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_is_refused_in_bounded_memory(shared_lab, sandbox, name):
    make, cause = BAD[name]
    before = shared_lab.gateway.peak_memory()
    response = sandbox.post("api.test/bad", make())
    assert response.outcome == REFUSED and cause in response.json()["error"]["message"]
    assert shared_lab.gateway.peak_memory() - before < MEMORY_BOUND


def test_a_rule_can_let_the_parts_of_an_archive_pass(shared_lab, sandbox, origin):
    part = gzip.compress(NOISE)[:100_000]
    assert sandbox.post("api.test/lenient/part", part).status == 200
    assert origin.requests[-1].body == part
    result = shared_lab.exeat.result_of("/lenient/part")
    assert (result["inspected"], findings(result)) == (False, [("uninspected:gzip", "log", 1)])
    assert (
        sandbox.post("api.test/lenient/token", gzip.compress(TOKEN + b" " + NOISE)[:999]).outcome
        == BLOCKED
    )


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("xz", lzma.compress(b"text")),
        ("bzip2", tar_of(bz2.compress(b"text"))),
        ("zip", zip_of(b"text", zipfile.ZIP_LZMA)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_opened_is_recorded_and_a_rule_can_refuse_it(
    shared_lab, sandbox, name, body
):
    assert sandbox.post(f"api.test/{name}", body).status == 200
    result = shared_lab.exeat.result_of(f"/{name}")
    assert (result["inspected"], findings(result)) == (False, [(f"uninspected:{name}", "log", 1)])
    assert sandbox.post("api.test/strict/1", body).outcome == REFUSED


def test_a_signature_by_chance_is_no_broken_archive(sandbox):
    for signature in (b"\x1f\x8b\x08\0", b"PK\3\4", b"\x28\xb5\x2f\xfd", b"PACK\0\0\0\2"):
        body = NOISE + signature + NOISE
        assert sandbox.post("api.test/strict/2", body).status == 200
        assert sandbox.post("api.test/", body + gzip.compress(TOKEN)).outcome == BLOCKED


def test_an_archive_in_an_answer_is_not_opened(sandbox, origin):
    origin.route("/download")(lambda exchange: exchange.respond(ZEROS * 60))
    assert sandbox.get("api.test/download").body == ZEROS * 60
