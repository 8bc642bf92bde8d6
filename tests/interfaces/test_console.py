"""The console, in Chromium. With EXEAT_SCREENSHOTS=FOLDER, pictures are saved there."""

import contextlib
import json
import os
import random
import shutil
import subprocess
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.api import listeners
from harness.lab import SECRET
from harness.made_up import TOKEN
from harness.waiting import PATIENCE, wait_until

PAGES = ("overview", "approvals", "denials", "sandboxes", "rules", "log")
MARKUP = "<img/src=x/onerror=alert(1)><script>alert(2)</script>"

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = shutil.which("chromium-headless-shell")
        assert program, "run `./dev check interfaces`, which installs it"
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """It fails the test on any error of a script, breach of the policy or call to another place."""
    context = browser.new_context(viewport={"width": 1360, "height": 860}, ignore_https_errors=True)
    page = context.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on(
        "console",
        lambda line: (
            line.type == "error" and "Failed to load" not in line.text and faults.append(line.text)
        ),
    )
    page.on(
        "request", lambda request: "://127.0.0.1:" not in request.url and faults.append(request.url)
    )
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def open_console(lab, page):
    with contextlib.ExitStack() as cleanup:

        def start(**variables):
            command = [*lab.exeat.program, "console"]
            console = cleanup.enter_context(
                subprocess.Popen(
                    command, env=lab.exeat.env | variables, stdout=subprocess.PIPE, text=True
                )
            )
            cleanup.callback(console.terminate)
            page.goto(console.stdout.readline().strip())
            expect(page.locator("h1")).to_have_text("Overview")
            return console

        yield start


def arrive(page, name):
    """The page before stays until the browser has told of the new address."""
    link = page.locator(f'nav a[aria-current="page"][href="#/{name.split("/")[0]}"]')
    expect(link).to_be_visible()


def go(page, name):
    page.click(f'nav a[href="#/{name}"]')
    arrive(page, name)


def row(page, text):
    return page.locator("tbody tr, .timeline li", has_text=text).first


def ask(sandbox, host="api.test", target="/x", body=b"{}", headers=()):
    fields = {"content-length": str(len(body)), **dict(headers)}
    call = sandbox.connect(host).start("POST", target, fields)
    call.send_regardless(body)
    return call


def test_requests_and_the_chart_are_live_and_the_token_leaves_the_address_bar(
    lab, page, open_console
):
    lab.origin()
    sandbox = lab.serve("api.test").register("--name", "worker")
    console = open_console()
    expect(page.locator(".empty")).to_contain_text("No requests yet")
    assert "token" not in page.url

    sandbox.get("api.test/first"), sandbox.get("evil.test/second")
    expect(row(page, "api.test/first")).to_contain_text("allowed")
    expect(row(page, "api.test/first")).to_contain_text("200")
    expect(row(page, "evil.test/second")).to_contain_text("no_rule")
    for decision in ("allowed", "denied"):
        expect(page.locator(f".plot rect.{decision}")).to_have_count(1)
    page.reload()
    expect(row(page, "api.test/first")).to_be_visible()

    console.terminate()
    expect(page.locator(".trouble")).to_contain_text("does not answer")


def test_a_denial_is_allowed_with_a_button_and_the_rule_is_removed_again(lab, page, open_console):
    lab.origin("docs.test")
    gateway = lab.serve({"deny": "evil.test"})
    sandbox, other = gateway.register(), gateway.register()
    sandbox.get("docs.test/page"), sandbox.get("docs.test/page"), sandbox.get("evil.test/")
    open_console()
    go(page, "denials")
    expect(row(page, "evil.test")).to_contain_text("denied by the rule")
    expect(row(page, "evil.test").get_by_role("button", name="Allow", exact=True)).to_have_count(0)
    expect(row(page, "docs.test/page").locator(".number")).to_have_text("2")

    row(page, "docs.test/page").get_by_role("button", name="Allow", exact=True).click()
    rule = page.get_by_label("Rule", exact=True)
    expect(rule).to_have_value("GET docs.test/page")
    rule.fill("GTE docs.test")
    page.get_by_role("button", name="Add rule").click()
    expect(page.locator("dialog .fault")).to_contain_text("did you mean 'GET'")
    rule.fill("GET docs.test")
    page.get_by_label("For", exact=True).select_option("sandbox")
    page.get_by_role("button", name="Add rule").click()
    expect(row(page, "docs.test/page")).to_contain_text("allowed")
    assert (sandbox.get("docs.test/any").status, other.get("docs.test/any").status) == (200, 403)
    assert (
        lab.exeat.record("rule")["actor"].endswith("(console)")
        and lab.exeat.record("rule")["expires"]
    )

    go(page, "rules")
    page.get_by_role("button", name="Remove").click()
    expect(page.locator(".empty")).to_contain_text("No added rules")
    assert sandbox.get("docs.test/any").status == 403


def test_held_requests_are_answered_and_none_moves_under_the_pointer(lab, api, page, open_console):
    lab.origin()
    gateway = lab.serve("api.test", {"ask": "POST api.test"})
    leaving, sandbox = gateway.register(), gateway.register()
    open_console()
    go(page, "approvals")
    ask(leaving, target="/leaves")
    api.waiting()
    first, second = (
        ask(sandbox, target="/one", body=b"x " * 2000 + b"the end"),
        ask(sandbox, target="/two"),
    )
    expect(page).to_have_title("(3) exeat")
    card = page.locator(".approval", has_text="/one")
    expect(card).to_contain_text("the end")

    place = card.bounding_box()
    leaving.close()
    expect(page.locator(".approval", has_text="/leaves")).to_contain_text("no longer waiting")
    assert card.bounding_box() == place
    card.get_by_role("button", name="Approve once").click()
    page.locator(".approval", has_text="/two").get_by_role("button", name="Deny").click()
    assert (first.response().status, second.response().status) == (200, 403)


def test_a_timeline_keeps_its_marks_in_sight_and_the_log_is_searched(lab, page, open_console):
    lab.origin("web.test"), lab.origin()
    sandbox = lab.serve({"allow": "web.test", "marks": ["untrusted"]}, "api.test").register(
        "--name", "worker"
    )
    sandbox.get("web.test/issue")
    with sandbox.connect() as client:
        for number in range(220):
            client.get(f"/{number}")
    open_console()
    go(page, "sandboxes")
    page.get_by_role("link", name="worker").click()
    expect(row(page, "marked untrusted")).to_contain_text("by GET web.test/issue")
    page.get_by_role("button", name="Revoke").click()
    page.locator("dialog").get_by_role("button", name="Revoke").click()
    expect(page.locator(".facts")).to_contain_text("revoked")

    lab.exeat.run("run", "--isolation", "process", "--name", "brief", "--", "echo", "hello")
    go(page, "sandboxes")
    page.get_by_role("link", name="brief").click()
    expect(row(page, "$ echo hello")).to_be_visible()
    expect(page.locator("h1")).to_have_text("brief")

    go(page, "log")
    expect(page.locator("tbody tr")).to_have_count(200)
    page.get_by_role("button", name="Older").click()
    expect(page.locator("tbody tr")).to_have_count(400)
    page.get_by_label("Host").fill("WEB.test ")
    page.get_by_label("Type").select_option("request")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator(".subject").click()
    assert json.loads(page.inner_text("dialog pre"))["path"] == "/issue"
    page.keyboard.press("Escape")
    page.get_by_label("Since").fill("teatime")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".empty")).to_contain_text("teatime")


def test_text_from_a_sandbox_stays_text_on_every_page(lab, api, page, open_console):
    lab.origin()
    rules = ({"allow": "api.test", "marks": ["untrusted"]}, {"ask": "POST api.test"})
    sandbox = lab.serve(*rules).register("--name", "worker", "--label", f"note={MARKUP}")
    sandbox.get(f"api.test/{MARKUP}"), sandbox.get(f"evil.test/{MARKUP}")
    ask(
        sandbox,
        target=f"/{MARKUP}",
        body=f"{MARKUP}\u202e\x1b".encode(),
        headers={"x-note": MARKUP},
    )
    open_console()
    for name in ("overview", "denials", "log", f"sandboxes/{sandbox.id}", "approvals"):
        page.evaluate("name => { location.hash = '#/' + name }", name)
        arrive(page, name)
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main script")).to_have_count(0)
    expect(page.locator("main")).to_contain_text("\\u{202e}\\u{1b}")


def test_the_browser_gets_a_code_that_works_once_and_not_the_token(lab, page, open_console):
    lab.serve()
    script, given = lab.folder / "browser", lab.folder / "given"
    script.write_text(f'#!/bin/sh\necho "$1" >{given}.draft && mv {given}.draft {given}\n')
    script.chmod(0o755)
    open_console(BROWSER=str(script))
    link = wait_until(lambda: given.exists() and given.read_text().strip(), "the browser to start")
    assert "#code=" in link
    first, second = page.context.new_page(), page.context.new_page()
    first.goto(link)
    expect(first.locator("h1")).to_have_text("Overview")
    second.goto(link)
    expect(second.locator(".fault")).to_contain_text("has been used")


@pytest.mark.parametrize(("role", "pages"), [("approver", 2), ("auditor", 5)])
def test_an_api_listener_serves_it_to_a_token_within_its_role(lab, api, page, role, pages):
    address, listen = listeners(lab, "api")
    lab.serve(listen=listen).register().get("evil.test/")
    page.goto(f"https://{address}/")
    for token in ("wrong", api.as_role(address, role).token + " "):
        page.get_by_label("API token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator(".fault, nav").first).not_to_be_empty()
    expect(page.locator("nav a")).to_have_count(pages)
    if role == "auditor":
        go(page, "denials")
        expect(
            row(page, "evil.test").get_by_role("button", name="Allow", exact=True)
        ).to_have_count(0)
    lab.exeat.run("token", "rm", role)
    expect(page.get_by_label("API token")).to_be_visible()


def stage_a_day(lab, seconds):
    """Three agents at work."""
    for host in (
        "api.anthropic.com",
        "api.github.com",
        "registry.npmjs.org",
        "docs.python.org",
        "crates.io",
    ):
        lab.origin(host).handler = lambda e: (
            e.read_all(),
            e.respond(b"ok " * random.randrange(100, 9000)),
        )
    github = {"hosts": ["api.github.com"], "header": "Authorization", "format": "Bearer {}"}
    rules = [
        {"allow": "api.github.com/repos/acme/**", "credential": "github", "marks": ["private"]},
        {"allow": "GET docs.python.org", "marks": ["untrusted"]},
        {"ask": "POST,DELETE api.github.com/repos/acme/**"},
    ]
    coder = {
        "rules": rules,
        "presets": ["anthropic", "npm"],
        "limits": {"rate": "600/minute", "bytes_sent": "1MiB"},
    }
    profiles = {"coder": coder, "scout": {"mode": "observe"}}
    gateway = lab.serve(
        profiles=profiles,
        credentials={"github": github},
        secrets={"github": SECRET, "anthropic": SECRET[::-1]},
    )
    otter, heron = (
        gateway.register("--name", name, "--user", user, "--label", "team=search", profile="coder")
        for name, user in (("brisk-otter", "alice"), ("calm-heron", "bob"))
    )
    scout = gateway.register("--name", "keen-lynx", profile="scout")
    work = [
        lambda: otter.post("api.anthropic.com/v1/messages", b"{}"),
        lambda: heron.post("api.anthropic.com/v1/messages", b"{}"),
        lambda: otter.get(f"api.github.com/repos/acme/search/pulls/{random.randrange(400, 500)}"),
        lambda: heron.get(
            "registry.npmjs.org/" + random.choice(["react", "vite", "zod", "typescript"])
        ),
        lambda: heron.get("docs.python.org/3/library/asyncio.html"),
    ]
    rare = [
        lambda: scout.get("crates.io/api/v1/crates/serde"),
        lambda: heron.get("raw.githubusercontent.com/nvm-sh/nvm/master/install.sh"),
        lambda: heron.post("registry.npmjs.org/-/npm/v1/security/audits", TOKEN),
    ]
    for second in range(seconds):
        began = time.monotonic()
        for job in random.choices(
            work + rare, [9] * 5 + [4, 2, 1], k=3 + abs(second % 22 - 11) + random.randrange(5)
        ):
            job()
        time.sleep(max(0, began + 1 - time.monotonic()))
    for job in (work[4], rare[2], work[2], rare[0], work[3], rare[1], work[0]):
        job()
    release = json.dumps(
        {"tag_name": "v2.4.0", "target_commitish": "main", "draft": False}, indent=2
    )
    ask(
        otter,
        "api.github.com",
        "/repos/acme/search/releases",
        release.encode(),
        {"content-type": "application/json"},
    )
    lab.exeat.run("allow", "GET nodejs.org/dist/**", "--profile", "coder", "--ttl", "7d")
    return heron


def test_every_page_fits_its_window_in_light_and_dark(lab, page, open_console):
    folder = os.environ.get("EXEAT_SCREENSHOTS")
    sandbox = stage_a_day(lab, 60 if folder else 1)
    open_console()
    backgrounds = set()
    for name in (*PAGES, f"sandboxes/{sandbox.id}"):
        page.evaluate("name => { location.hash = '#/' + name }", name)
        arrive(page, name)
        expect(page.locator("tbody tr, .approval, .timeline li").first).to_be_visible()
        for theme, width in (("light", 1360), ("dark", 1360), ("light", 420)):
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size({"width": width, "height": 860})
            expect(page.locator("html")).to_have_attribute("data-theme", theme)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, name
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            if folder:
                page.screenshot(
                    path=f"{folder}/{'timeline' if '/' in name else name}-{theme}-{width}.png"
                )
    assert len(backgrounds) == 2
    sandbox.close()


def test_the_audit_report_fits_its_window_and_loads_nothing(lab, browser):
    page = browser.new_page()
    folder = os.environ.get("EXEAT_SCREENSHOTS")
    stage_a_day(lab, 8 if folder else 1)
    (held,) = wait_until(lambda: lab.exeat.json("approvals", "list"), "a held request")
    lab.exeat.run("approvals", "approve", held["id"])
    lab.gateway.stop()
    lab.exeat.run(
        "audit", "report", "--since", "1d", "--output", file := lab.folder / "report.html"
    )
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(file.as_uri())
    expect(page.locator("#verification")).to_contain_text("The log verifies")
    expect(page.locator("#credential-use-by-user")).to_contain_text("api.github.com")
    backgrounds = set()
    for theme, width in (("light", 1200), ("dark", 1200), ("light", 420)):
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size({"width": width, "height": 960})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        if folder:
            page.screenshot(path=f"{folder}/report-{theme}-{width}.png", full_page=theme == "dark")
    assert len(backgrounds) == 2 and fetched == [file.as_uri()]
