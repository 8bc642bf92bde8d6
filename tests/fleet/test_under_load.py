"""Three gateways behind HAProxy, under load, while things go wrong."""

import collections
import itertools
import json
import signal
import threading
import time

from test_sharing import MARKING, OK, WITH_KEY

from harness.lab import API_RULE, SECRET
from harness.waiting import wait_until

BEHIND_HAPROXY = {"proxy_protocol": ["127.0.0.1"]}


class Load:
    """POSTs, which nobody may send twice, each to a path of its own. Some clients keep their
    connections until they are told to close them, and some make a new one each time."""

    def __init__(self, sandboxes):
        self.outcomes = {}
        self.numbers = itertools.count()
        self._stop = threading.Event()
        self._threads = [
            threading.Thread(target=self._run, args=(sandbox, keeps))
            for sandbox in sandboxes
            for keeps in (True, False)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def go_on(self, requests=150):
        goal = len(self.outcomes) + requests
        wait_until(lambda: len(self.outcomes) >= goal, "the load to go on")

    def of(self, sandbox):
        return {path: end for path, end in self.outcomes.items() if sandbox.id in path}

    def _run(self, sandbox, keeps):
        client = None
        while not self._stop.is_set():
            path = f"/{sandbox.id}/{next(self.numbers)}"
            try:
                client = client or sandbox.connect()
                answer = client.post(path, b"payload")
                self.outcomes[path] = answer.outcome
                is_over = not keeps or answer.headers.get("connection") == "close"
            except (OSError, AssertionError) as error:
                self.outcomes[path] = (0, repr(error))
                is_over = True
            if is_over and client:
                client.close()
                client = None
            time.sleep(0.004)


def answering(origin):
    origin.handler = lambda exchange: exchange.respond(exchange.read_all())
    return origin


def check_that_no_record_is_lost(fleet, origin):
    """As one home reads them, which has two thirds only from the database."""
    for member in fleet.members:
        wait_until(member.is_ready, "all to be well")
    reader = fleet.members[0].exeat

    def recorded():
        lines = reader.run("log", "--json", "--type", "request", "--decision", "allow").stdout
        paths = collections.Counter(json.loads(line)["path"] for line in lines.splitlines())
        return all(paths[target] == 1 for target in origin.targets)

    wait_until(recorded, "a record of each request that the origin has")
    verdict = reader.json("audit", "verify")
    assert [each["ok"] for each in verdict["gateways"]] == [True] * 3
    assert all(len(member.exeat.records("request")) > 20 for member in fleet.members)


def test_no_request_is_wrongly_allowed_and_no_record_is_lost(lab, fleet):
    origin = answering(lab.origin())
    lab.origin("crm.test"), lab.origin("web.test")
    # Its use of this is written to the database all the time.
    counted = API_RULE | {"limits": {"rate": "1000000/hour"}}
    a, b, c = fleet.serve(*MARKING[:2], counted, grace="3s", listener=BEHIND_HAPROXY, **WITH_KEY)
    front, _ = fleet.balancer("send-proxy-v2")
    steady, revoked, marked, late = (fleet.through(a.gateway.register(), front) for _ in range(4))
    # For each sandbox, a number above those that it had used when it lost its leave.
    bars = {}

    def bar(sandbox):
        bars[sandbox.id] = next(load.numbers)

    def earn(url):
        wait_until(lambda: marked.get(url).outcome == OK, f"an answer from {url}")

    with Load([steady, revoked, marked, late]) as load:
        load.go_on()
        b.gateway.kill()
        a.exeat.run("sandbox", "revoke", revoked.id)
        bar(revoked)
        load.go_on()
        b.gateway.start()
        load.go_on()

        fleet.postgres.stop(signal.SIGQUIT)
        try:
            load.go_on()
        finally:
            fleet.postgres.start()
        wait_until(lambda: all(each.has_database() for each in (a, b, c)), "the database")
        load.go_on()

        earn("crm.test/")
        c.link.cut()
        a.exeat.run("sandbox", "revoke", late.id)
        wait_until(lambda: not c.is_ready(), "its grace to end")
        bar(late)
        earn("web.test/")
        bar(marked)
        load.go_on()
        c.link.mend()
        wait_until(c.is_ready, "it to be back")
        load.go_on()

    for request in origin.requests:
        _, sandbox, number = request.target.split("/")
        assert int(number) < bars.get(sandbox, float("inf")), request.target
        assert request.headers.get("x-api-key") == SECRET
    assert len(set(origin.targets)) == len(origin.targets)
    ends = collections.Counter(load.of(steady).values())
    assert ends[OK] > 0.8 * ends.total(), ends
    assert (403, "revoked") in load.of(revoked).values()
    assert (403, "trifecta") in load.of(marked).values()
    check_that_no_record_is_lost(fleet, origin)


def test_a_rolling_restart_fails_no_request(lab, fleet):
    origin = answering(lab.origin())
    members = fleet.serve(API_RULE, listener=BEHIND_HAPROXY, timeouts={}, **WITH_KEY)
    front, _ = fleet.balancer("send-proxy")
    sandboxes = [fleet.through(members[0].gateway.register(), front) for _ in range(3)]
    with Load(sandboxes) as load:
        for member in members:
            load.go_on()
            member.gateway.restart()
        load.go_on()
    assert collections.Counter(load.outcomes.values()).keys() == {OK}
    assert sorted(origin.targets) == sorted(load.outcomes)
    check_that_no_record_is_lost(fleet, origin)
    for member in members:
        member.gateway.process.terminate()
    assert [member.gateway.wait() for member in members] == [0] * 3
