"""What the providers' stand-ins have in common."""

import io
import json
import secrets
import sys
from urllib.parse import unquote

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa


def rsa_key(bits=2048):
    return rsa.generate_private_key(65537, bits)


def pem(key):
    form, plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(serialization.Encoding.PEM, form, plain).decode()


def new_token():
    """In no vendor's shape, so that only exeat's having minted it can give it away."""
    return "tok-" + secrets.token_hex(16)


def bearer(exchange):
    return (exchange.headers.get("authorization") or "").removeprefix("Bearer ")


def respond_json(exchange, value, status=200, headers=None):
    fields = {"Content-Type": "application/json", **(headers or {})}
    exchange.respond(json.dumps(value).encode(), status, fields)


def serve_wsgi(app, exchange):
    body = exchange.read_all()
    path, _, query = exchange.target.partition("?")
    environ = {
        **{f"HTTP_{n.upper().replace('-', '_')}": v for n, v in exchange.headers},
        "HTTP_HOST": exchange.authority,
        "REQUEST_METHOD": exchange.method,
        "RAW_URI": exchange.target,
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "CONTENT_TYPE": exchange.headers.get("content-type") or "",
        "CONTENT_LENGTH": str(len(body)),
        "SERVER_NAME": exchange.authority,
        "SERVER_PORT": "443",
        "wsgi.url_scheme": "https",
        "wsgi.input": io.BytesIO(body),
        "wsgi.input_terminated": True,
        "wsgi.errors": sys.stderr,
    }
    head = []
    answer = b"".join(app(environ, lambda status, headers: head.extend([status, headers])))
    status, headers = int(head[0][:3]), head[1]
    if exchange.method == "HEAD":
        exchange.start(status, headers, end=True)
    else:
        exchange.respond(answer, status, [h for h in headers if h[0].lower() != "content-length"])
