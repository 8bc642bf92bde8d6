"""The listeners that a launcher hands to the gateway."""

import contextlib
import http.client
import json
import socket
from pathlib import Path

from harness.waiting import PATIENCE


def post(control, path, body, *files):
    text = json.dumps(body)
    request = f"POST {path} HTTP/1.1\r\nHost: exeat\r\nContent-Length: {len(text)}\r\n\r\n{text}"
    socket.send_fds(control, [request.encode()], [file.fileno() for file in files])
    answer = http.client.HTTPResponse(control)
    answer.begin()
    return json.load(answer)


def test_neither_a_blocking_listener_nor_a_file_stops_the_gateway(lab):
    lab.origin()
    neighbour = lab.serve("api.test", workers=1).register()
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        dns = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        file = stack.enter_context(Path(__file__).open())
        # The sandbox lasts as long as this connection.
        control = stack.enter_context(socket.socket(socket.AF_UNIX))
        control.settimeout(PATIENCE)
        control.connect(str(lab.exeat.home / "admin.sock"))
        sandbox = post(control, "/v1/sandboxes", {"profile": "agent", "launch": {}})
        attach = f"/v1/sandboxes/{sandbox['id']}/attach"

        assert "is no IP socket" in post(control, attach, {}, listener, file)["error"]["message"]
        assert "error" not in post(control, attach, {}, listener, dns)
        stack.enter_context(socket.create_connection(listener.getsockname()))
        assert neighbour.get("api.test/").status == 200
