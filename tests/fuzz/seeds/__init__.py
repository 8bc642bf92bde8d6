"""Inputs for the fuzz targets to start from. Their sources say what the first bytes mean."""

from collections.abc import Callable, Iterable

from . import contents, documents, exchanges, wires

SEEDS: dict[str, Callable[[], Iterable[bytes]]] = {
    "audit_files": documents.audit_files,
    "bodies": documents.bodies,
    "client_hello": wires.client_hellos,
    "config_file": documents.configs,
    "decoders": contents.coded_bodies,
    "dns": wires.dns_queries,
    "dns_replies": wires.dns_replies,
    "git_packs": contents.git_packs,
    "guest_channel": wires.guest_frames,
    "http1": wires.http1,
    "http2": wires.http2,
    "jwt": documents.jwts,
    "key_holder_channel": wires.key_holder_requests,
    "proxy_header": wires.proxy_headers,
    "rules": documents.rules,
    "socks": wires.socks,
    "websocket": contents.websocket_frames,
    "whole_exchange": exchanges.plays,
}
