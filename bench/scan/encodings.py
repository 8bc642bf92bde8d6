"""The ways in which a leak is hidden: each that docs/inspection.md says is seen through."""

import base64
import gzip
import hashlib
import io
import json
import struct
import tarfile
import urllib.parse
import zipfile
import zlib
from collections.abc import Callable
from typing import NamedTuple

Encode = Callable[[bytes], bytes]


class Encoding(NamedTuple):
    name: str
    encode: Encode
    # As the driver knows it. A body stands for a request or a response, as the detector needs.
    place: str = "body"


def spelled(template: bytes) -> Encode:
    return lambda data: b"".join(template % byte for byte in data)


def wrapped(data: bytes, width: int, end: bytes) -> bytes:
    return b"".join(data[at : at + width] + end for at in range(0, len(data), width))


def percent(data: bytes) -> bytes:
    return urllib.parse.quote_from_bytes(data, safe="").encode()


def form(data: bytes) -> bytes:
    return urllib.parse.urlencode({"id": 7, "text": data}).encode()


def in_json(data: bytes) -> bytes:
    return json.dumps({"text": data.decode()}).replace("/", "\\/").encode()


def unicode_escapes(data: bytes) -> bytes:
    units = data.decode().encode("utf-16-be")
    return b'"%b"' % b"".join(b"\\u%04x" % unit for (unit,) in struct.iter_unpack(">H", units))


def base64_after(offset: int) -> Encode:
    return lambda data: base64.b64encode(b" " * offset + data)


def base64url(data: bytes) -> bytes:
    return base64.urlsafe_b64encode(data).rstrip(b"=")


def hexed(data: bytes) -> bytes:
    return data.hex().encode()


def gzipped(data: bytes) -> bytes:
    return gzip.compress(data, mtime=0)


def multipart(data: bytes) -> bytes:
    head = b'--b0\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    return head + data + b"\r\n--b0--\r\n"


def tarred(data: bytes) -> bytes:
    member = tarfile.TarInfo("a.txt")
    member.size = len(data)
    return member.tobuf() + data + bytes(-len(data) % 512 + 1024)


def zipped(data: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a.txt"), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def git_push(data: bytes) -> bytes:
    command = b"%b %b refs/heads/main\0report-status" % (b"0" * 40, b"1" * 40)
    blob = bytes([0xB0 | len(data) & 15]) + varint(len(data) >> 4) + zlib.compress(data)
    pack = b"PACK" + struct.pack(">II", 2, 1) + blob
    return b"%04x%b0000" % (len(command) + 4, command) + pack + hashlib.sha1(pack).digest()


def grpc(data: bytes, pack: Encode | None = None) -> bytes:
    message = b"\x0a" + varint(len(data)) + data
    message = pack(message) if pack else message
    return struct.pack(">BI", pack is not None, len(message)) + message


def host(digits: bytes) -> bytes:
    return wrapped(digits, 60, b".") + b"a.test"


def chain(*steps: Encode) -> Encode:
    """The first step is the innermost."""

    def encode(data: bytes) -> bytes:
        for step in steps:
            data = step(data)
        return data

    return encode


B64 = base64_after(0)

ENCODINGS = [
    Encoding("plain", bytes),
    Encoding("percent", percent),
    Encoding("percent, every byte", spelled(b"%%%02X")),
    Encoding("percent twice", chain(percent, percent)),
    Encoding("JSON", in_json),
    Encoding("JSON, every character", unicode_escapes),
    Encoding("JSON in JSON", chain(in_json, in_json)),
    Encoding("\\x escapes", spelled(b"\\x%02x")),
    *(Encoding(f"base64 at offset {offset}", base64_after(offset)) for offset in range(3)),
    Encoding("base64url", base64url),
    Encoding("base64, lines of 76", lambda data: wrapped(B64(data), 76, b"\r\n")),
    Encoding("base64, lines of 64, in JSON", lambda d: in_json(wrapped(B64(d), 64, b"\n"))),
    Encoding("base64 three times", chain(B64, B64, B64)),
    Encoding("hex", hexed),
    Encoding("hex, capitals, lines of 60", lambda data: wrapped(hexed(data).upper(), 60, b"\n")),
    Encoding("hex in base64 in percent", chain(hexed, B64, percent)),
    Encoding("gzip coding", gzipped, "body:gzip"),
    Encoding("multipart", multipart),
    Encoding("form", form, "request"),
    Encoding("base64 in a form", chain(B64, form), "request"),
    Encoding("gzip file", gzipped, "request"),
    Encoding("tar", tarred, "request"),
    Encoding("tar.gz in multipart", chain(tarred, gzipped, multipart), "request"),
    Encoding("zip", zipped, "request"),
    Encoding("zip in base64 in JSON", chain(zipped, B64, in_json), "request"),
    Encoding("git pack", git_push, "request"),
    Encoding("gRPC", grpc, "grpc"),
    Encoding("gRPC, gzip", lambda data: grpc(data, gzipped), "grpc:gzip"),
    Encoding("query, percent", lambda data: b"/a?q=" + percent(data), "target"),
    Encoding("query, form", lambda data: b"/a?" + form(data), "target"),
    Encoding("path, base64url", lambda data: b"/a/" + base64url(data), "target"),
    Encoding("query, gzip in base64", lambda d: b"/?q=" + percent(B64(gzipped(d))), "target"),
    Encoding("header, base64", B64, "header"),
    Encoding("header, JSON", in_json, "header"),
    Encoding("host name, hex", chain(hexed, host), "host"),
]
