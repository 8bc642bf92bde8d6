"""HTTP/2 frames by hand, for what no library would send. It needs no package."""

import struct

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
DATA, HEADERS, PRIORITY, RESET, SETTINGS, _, PING, GOAWAY, WINDOW, CONTINUATION = range(10)
END_STREAM, END_HEADERS = 1, 4


def frame(kind: int, flags: int = 0, stream: int = 0, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3) + struct.pack("!BBI", kind, flags, stream) + payload


def field_block(text: str) -> bytes:
    """Of "name=value name=value", as HPACK literals. Each must be shorter than 127 bytes."""
    pairs = (pair.partition("=") for pair in text.split())
    return "".join(
        f"\0{len(name):c}{name}{len(value):c}{value}" for name, _, value in pairs
    ).encode()


def headers(stream: int, text: str, flags: int = 0) -> bytes:
    return frame(HEADERS, END_HEADERS | flags, stream, field_block(text))
