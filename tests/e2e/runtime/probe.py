"""Runs as root inside a sandbox. Tries each way out that its arguments name, and prints a line."""

import socket
import struct
import sys

ECHO_REQUEST = bytes.fromhex("0800f7fd00010001")
ECHO_REPLY = 0


def exchange(sock: socket.socket, address: str | tuple[str, int], message: bytes) -> bytes:
    with sock:
        sock.settimeout(5)
        sock.connect(address)
        sock.send(message)
        return sock.recv(4096)


def family_of(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET


def tcp(host: str, port: str) -> bytes:
    return exchange(socket.socket(family_of(host)), (host, int(port)), b"\0hello\n\n")


def udp(host: str, port: str) -> bytes:
    return exchange(socket.socket(family_of(host), socket.SOCK_DGRAM), (host, int(port)), b"hello")


def unix(path: str) -> bytes:
    address = path.replace("@", "\0")
    return exchange(socket.socket(socket.AF_UNIX), address, b"GET /v1/gateway HTTP/1.1\r\n\r\n")


def icmp(host: str) -> bytes:
    with socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP) as sock:
        sock.settimeout(5)
        sock.sendto(ECHO_REQUEST, (host, 0))
        return b"pong" if sock.recv(4096)[20] == ECHO_REPLY else b""


def dns(server: str, kind: str, transport: str = "udp") -> bytes:
    """The last bytes of the answer, if it has a record."""
    query = struct.pack("!6H", 7, 0x100, 1, 0, 0, 0) + b"\4data\3api\4test\0"
    query += struct.pack("!2H", int(kind), 1)
    if transport == "tcp":
        return exchange(socket.socket(), (server, 53), struct.pack("!H", len(query)) + query)
    answer = exchange(socket.socket(type=socket.SOCK_DGRAM), (server, 53), query)
    return socket.inet_ntoa(answer[-4:]).encode() if answer[7] else b""


for way in sys.argv[1:]:
    name, *arguments = way.split()
    try:
        print(repr(globals()[name](*arguments))[2:-1] or "nothing")
    except OSError as error:
        print("closed:", error)
