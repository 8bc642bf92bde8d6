"""Searching, grouping, exporting and reporting, over compressed and indexed segments."""

import csv
import html.parser
import io
import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from harness.forgery import joined, relinked
from harness.lab import SECRET
from harness.waiting import wait_until

HOSTILE = "=cmd|'/C calc'!A0"
MARKUP = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def past(shared_lab):
    """Ann's two sandboxes and Bob's one, with a segment sealed after each."""
    lab, exeat = shared_lab, shared_lab.exeat
    lab.origin(), lab.origin("docs.test"), lab.tcp_server()
    pattern = {"name": "customer", "pattern": r"CUST-\d{8}", "action": "log"}
    gateway = lab.serve_with_key(
        "docs.test",
        "tcp://db.test:5432",
        {"ask": "DELETE api.test"},
        profile={"inspect": [pattern]},
        audit={"segment_size": "4KiB", "compress_after": "0s"},
    )
    people = [
        ("ann-1", "ann", "team=red"),
        ("bob-1", HOSTILE, f"note={MARKUP}"),
        ("ann-2", "ann", "team=blue"),
    ]
    for name, user, label in people:
        sandbox = gateway.register("--name", name, "--user", user, "--label", label)
        sandbox.post(f"api.test/{name}", b"CUST-12345678")
        sandbox.get(f"evil.test/{name};=1+1{MARKUP}")
        newest = exeat.audit_files()[-1].name[:20]
        for number in range(5):
            sandbox.get(f"docs.test/{number}")
        wait_until(lambda n=newest: exeat.audit_files()[-1].name[:20] > n, "a new segment")
    sandbox.tunnel("db.test:5432").close()
    call = sandbox.connect().start("DELETE", "/held", end=True)
    (held,) = wait_until(lambda: exeat.json("approvals", "list"), "a held request")
    exeat.run("approvals", "approve", held["id"])
    call.response()
    wait_until(lambda: all(p.suffix == ".zst" for p in exeat.audit_files()[:-1]), "compression")
    gateway.stop()
    return exeat


def found(exeat, *filters):
    return [json.loads(line) for line in exeat.run("log", "--json", *filters).stdout.splitlines()]


def senders(exeat, *filters):
    return [r["path"][1:] for r in found(exeat, *filters) if r.get("method") == "POST"]


def test_each_filter(past):
    bobs = past.record("request", path="/bob-1")["time"]
    assert senders(past, "--user", "ann") == senders(past, "--label", "team") == ["ann-1", "ann-2"]
    assert senders(past, "--label", " team = blue ", "--user", "ann") == ["ann-2"]
    assert senders(past, "--label", "team=red", "--label", "note") == []
    assert senders(past, "--credential", "api") == ["ann-1", "bob-1", "ann-2"]
    assert senders(past, "--until", bobs) == ["ann-1"]
    assert senders(past, "--since", bobs, "--label", "note") == ["bob-1"]
    assert {r["type"] for r in found(past, "--user", HOSTILE)} == {"sandbox", "request", "result"}
    assert {r["type"] for r in found(past, "--credential", "api")} == {"request"}


def test_days_as_people_say_them(past):
    day = datetime.fromisoformat(past.record("request", path="/bob-1")["time"])
    before = day - timedelta(days=1)
    past.env["TZ"] = "UTC"
    for form in ("%A", "%a", "%d %b", "%B %d, %Y", "%Y-%m-%d"):
        assert "bob-1" in senders(past, "--on", day.strftime(form))
        assert "bob-1" in senders(past, "--until", day.strftime(form))
        assert "bob-1" not in senders(past, "--on", before.strftime(form))
    assert senders(past, "--on", f"last {datetime.now(UTC):%A}") == []
    for options in (
        ("--on", "09:30"),
        ("--on", "today", "--since", "1h"),
        ("--since", "1h", "--until", "2h"),
        ("--label", "=x"),
        ("--by", "colour"),
        ("--by", "host", "--follow"),
    ):
        assert "--" in past.run("log", *options, status=2).stderr


def test_the_index_changes_no_answer_and_can_be_rebuilt(past):
    queries = [
        ("--sandbox", "bob-1"),
        ("--user", "ann"),
        ("--label", "team=red"),
        ("--host", "EVIL.test"),
        ("--credential", "api"),
        ("--decision", "deny"),
        ("--type", "sandbox,config"),
        ("--sandbox", "ann-2", "--decision", "allow", "--since", "1h"),
    ]
    answers = [found(past, *query) for query in queries]
    folder = past.home / "audit/index"
    built = {path: path.read_bytes() for path in sorted(folder.iterdir())}
    assert all(answers) and len(built) >= 3
    first, second, third, *_ = built
    first.write_bytes(built[second])
    second.write_bytes(built[second][:-20] + bytes(20))
    third.write_bytes(b"")
    assert [found(past, *query) for query in queries] == answers
    shutil.rmtree(folder)
    assert [found(past, *query) for query in queries] == answers
    assert past.json("audit", "reindex")["segments"] >= len(built)
    assert built == {path: path.read_bytes() for path in built}


def test_grouping(past):
    def counts(key, *filters):
        rows = past.json("log", "--by", key, *filters)
        return [(row[key], row["allowed"], row["denied"], row["bytes_sent"]) for row in rows]

    assert counts("host") == [
        ("docs.test", 15, 0, 0),
        ("api.test", 4, 0, 39),
        ("evil.test", 0, 3, 0),
        ("db.test", 1, 0, 0),
    ]
    assert counts("user", "--credential", "api") == [("ann", 3, 0, 26), (HOSTILE, 1, 0, 13)]
    assert counts("reason", "--decision", "deny", "--user", "ann") == [("no_rule", 0, 2, 0)]
    table = past.run("log", "--by", "Sandbox, credential").stdout
    assert table.split()[:3] == ["SANDBOX", "CREDENTIAL", "SANDBOX_NAME"] and "bob-1" in table


def test_a_bundle_verifies_on_its_own_and_shows_that_its_period_is_whole(past, shared_lab):
    since, until = (past.record("request", path=path)["time"] for path in ("/bob-1", "/ann-2"))
    bundle, key = shared_lab.folder / "bundle.jsonl", ("--key", past.home / "audit.pub")
    past.run("audit", "export", "--since", since, "--until", until, "--output", bundle)
    title, *lines = bundle.read_bytes().splitlines()
    assert joined(lines) in joined(past.audit_lines())
    assert b'"/bob-1"' in joined(lines) and b'"/ann-1"' not in joined(lines)
    elsewhere = {"EXEAT_HOME": "/nonexistent"}
    verdict = json.loads(past.run("audit", "verify", bundle, *key, "--json", env=elsewhere).stdout)
    assert verdict["first_time"] < since < until <= verdict["last_time"]

    changed = [line.replace(b"/bob-1", b"/other") for line in lines]
    for forged in (changed, relinked(changed), lines[1:], lines[:-1], relinked([*lines, lines[1]])):
        bundle.write_bytes(joined([title, *forged]))
        past.run("audit", "verify", bundle, *key, status=1)
    assert "--format csv" in past.run("audit", "export", "--user", "ann", status=2).stderr
    assert "elsewhere" in past.refusal("audit", "export", "-o", past.audit_files()[-1])


def test_a_running_gateways_last_second_is_exported_too(lab, stranger):
    lab.serve().register().get("api.test/just-now")
    (bundle := lab.folder / "bundle").write_text(lab.exeat.run("audit", "export").stdout)
    assert "/just-now" in bundle.read_text() and stranger(bundle)[0] == 0


def test_no_cell_of_the_csv_is_a_formula(past, shared_lab):
    past.run("audit", "export", "-o", file := shared_lab.folder / "log.CSV")
    text = file.read_bytes().decode()
    rows = list(csv.DictReader(io.StringIO(text, newline="")))
    assert [int(row["seq"]) for row in rows] == [record["seq"] for record in past.records()]
    assert {row["user"] for row in rows} == {"", "ann", f"'{HOSTILE}"}
    assert json.loads(next(r for r in rows if r["type"] == "sandbox")["details"])["labels"] == {
        "team": "red"
    }
    for delimiter in ",;\t":
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter):
            assert not [cell for cell in row if cell.lstrip(' "').startswith(("=", "+", "-", "@"))]
    only = past.run("audit", "export", "--format", "csv", "--user", "ann", "--decision", "deny")
    assert len(only.stdout.splitlines()) == 3


class Page(html.parser.HTMLParser):
    """The rows of each section, and every tag and attribute."""

    def __init__(self, text):
        super().__init__()
        self.sections, self.tags, self.links = {}, set(), []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]
        if tag == "section":
            self.rows = self.sections[dict(attrs)["id"]] = []
        if tag in ("tr", "li"):
            self.rows.append([])

    def handle_data(self, data):
        if self.lasttag in ("td", "li") and data.strip():
            self.rows[-1].append(data)


def test_the_report(past):
    text = past.run("audit", "report").stdout
    page = Page(text)

    def has(section, *cells):
        return any(set(cells) <= set(row) for row in page.sections[section])

    assert has("destinations", "api.test", "4", "39") and has("destinations", "evil.test", "3")
    assert has("credential-use-by-user", "ann", "api", "3")
    assert has("denials", "no_rule", "evil.test", "bob-1")
    assert has("findings", "customer", "log", "ann-2")
    assert has("not-inspected", "db.test")
    approver = past.record("approval", action="approved")["actor"]
    assert has("approvals", "approved", approver, "DELETE api.test/held")
    assert has("what-allowed-it", "api.test", approver)
    assert has("config-changes", "config loaded") and has("config-changes", "secret set")
    assert "The log verifies" in text and past.json("audit", "verify")["last_hash"] in text
    assert all(link.startswith("#") for link in page.links) and SECRET not in text
    assert not page.tags & {"script", "link", "img", "iframe"} and "url(" not in text
    narrowed = past.run("audit", "report", "--user", "ann").stdout
    assert "bob-1" not in narrowed and "config loaded" in narrowed


def test_a_report_on_a_tampered_log_says_so_and_shows_markup_as_text(lab):
    lab.serve().register("--user", MARKUP).get("api.test/first")
    lab.exeat.run("audit", "hold", "case", "--reason", MARKUP)
    lab.gateway.stop()
    (file,) = lab.exeat.audit_files()
    file.write_bytes(file.read_bytes().replace(b"/first", b"/other"))
    for form in ("bundle", "csv"):
        done = lab.exeat.run("audit", "export", "--format", form, status=1)
        assert "/other" in done.stdout and "does not verify" in done.stderr
    text = lab.exeat.run("audit", "report", status=1).stdout
    assert "does not verify" in text and "script" not in Page(text).tags
    assert MARKUP in str(Page(text).sections["custody-of-the-log"])
