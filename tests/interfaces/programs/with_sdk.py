"""Uses all of the Python SDK, on the gateway that test_sdks.py has started."""

import threading
import time
from collections.abc import Callable

from exeat import Client, ExeatError, Exit, Output, Secret


def refusal(work: Callable[[], object]) -> tuple[int | None, str | None]:
    try:
        work()
    except ExeatError as error:
        return error.status, error.field
    raise AssertionError("it was not refused")


client = Client()
assert refusal(lambda: client.create(memory="plenty")) == (400, "memory")
assert refusal(Client(home="/nonexistent").sandboxes) == (None, None)

key = Secret("OWN_KEY", "a made-up key/7c1e-Basalt", ["own.test"])
with client.create(profile="agent", memory="256MiB", lifetime=600, secrets=[key]) as sandbox:
    # The second line comes only once the first has been seen.
    events = sandbox.stream("echo one; until test -e go; do sleep 0.1; done; echo two >&2; exit 3")
    assert next(events) == Output("stdout", b"one\n")
    sandbox.write("go", bytes(range(256)))
    assert list(events) == [Output("stderr", b"two\n"), Exit(3, "exited")]
    assert sandbox.read("go") == bytes(range(256))
    assert refusal(lambda: sandbox.read("/dev/zero", limit=1000)) == (None, "limit")
    assert refusal(lambda: sandbox.read("missing")) == (400, "path")
    assert sandbox.run(["cat"], stdin="h\u00e9").stdout == "h\u00e9"
    assert sandbox.run("sleep 60", timeout=0.5).reason == "timeout"
    assert sandbox.run('curl -s -H "x-api-key: $OWN_KEY" https://own.test/').stdout == "ok"

    deploy = "curl -s https://deploy.test/"
    assert "not_granted" in sandbox.run(deploy).stdout
    assert sandbox.run(deploy, grants=["deploy"]).stdout == "ok"
    grant = sandbox.grant("deploy", duration="1m")
    assert sandbox.run(deploy).stdout == "ok"
    client.close_grant(grant["id"])

    def approve() -> None:
        while not (held := client.approvals()):
            time.sleep(0.05)
        client.approve(held[0]["id"])

    threading.Thread(target=approve, daemon=True).start()
    assert sandbox.run("curl -s -X DELETE https://own.test/").stdout == "ok"
    sandbox.run("curl -s https://new.test/page")
    denial = list(sandbox.log(decision="deny"))[-1]
    assert client.allow(from_request=denial["id"], ttl=60)["rule"] == "GET new.test/page"
    assert next(client.log(follow=True, type="rule"))["action"] == "added"

    sandbox.snapshot("ready")
    with client.create(snapshot="ready") as clone:
        assert clone.read("go") == bytes(range(256))
        clone.pause()
        clone.resume()
        clone.revoke()
        assert client.sandbox(clone.name).info()["state"] == "revoked"
    client.remove_snapshot("ready")
assert client.sandboxes() == []
print("done")
