"""Load from h2load, checked at both ends."""

import re
from collections.abc import Sequence

from bench.client import OFFERS
from bench.origin import BULK_SIZE, CIPHER, HOST, spelled
from bench.proxies import Proxy
from bench.system import BenchError, expect, program, run

# About what an SDK sends.
HEADERS = (
    "accept: application/json",
    "accept-encoding: gzip, deflate",
    "content-type: application/json",
    "x-request-id: 0b9f6c1e-5d3a-4c7b-9e21-7a84f0d6c352",
)


def load(proxy: Proxy, protocol: str, path: str, requests: int, options: Sequence[str]) -> float:
    """Fetches `path`, or posts the bulk file to /upload. Gives the requests in a second."""
    origin = proxy.origin
    command = [program("h2load"), f"https://{HOST}{path}", f"--requests={requests}", *options]
    command += [f"--connect-to={spelled(proxy.address)}"]
    command += [f"--npn-list={','.join(OFFERS[protocol])}"]
    command += [f"--tls13-ciphers={CIPHER}", "--groups=X25519"]
    command += [f"--header={header}" for header in (*HEADERS, *proxy.extra_headers)]
    if path == "/upload":
        command.append(f"--data={origin.files / 'bulk'}")
        upload, download = BULK_SIZE, 0
    else:
        upload, download = 0, (origin.files / path.lstrip("/")).stat().st_size

    with origin.expecting(requests, upload=upload, download=download):
        report = run(command)
        statuses = _find(r"status codes: (.*)", report)
        expect("answers", statuses, f"{requests} 2xx, 0 3xx, 0 4xx, 0 5xx")
        expect("complete answers", int(_find(r"(\d+) succeeded", report)), requests)
        expect("body bytes", int(_find(r"\((\d+)\) data", report)), requests * download)
        expect("the protocol", _find(r"Application protocol: (\S+)", report), protocol)
        expect("the cipher", _find(r"Cipher: (\S+)", report), CIPHER)
    proxy.requests_made += requests
    return float(_find(r"([\d.]+) req/s", report))


def _find(pattern: str, report: str) -> str:
    found = re.search(pattern, report)
    if found is None:
        raise BenchError(f"h2load's report lacks /{pattern}/: {report}")
    return found[1]
