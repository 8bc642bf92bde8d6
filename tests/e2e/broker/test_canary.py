"""A secret, and a token made of it, are looked for everywhere that they must not be."""

from pathlib import Path

from oauth_server import CREDENTIAL, RULE, OAuthServer
from servers import bearer

from harness.codings import ECHO_FORMS, encode, leaks
from harness.lab import SECRET
from harness.launch import Run, descendants
from harness.memory import found_in_memory


def test_no_secret_is_in_the_guests_memory_its_traffic_or_any_file(lab):
    server = OAuthServer(lab)
    marker = "a-marker-that-only-the-origin-knows"

    @server.api.route("/echo")
    def echo(exchange):
        forms = [
            form(value) for value in (bearer(exchange), SECRET) for form in ECHO_FORMS.values()
        ]
        body = "\n".join([marker, *forms]).encode()
        if exchange.target.endswith("gzip"):
            exchange.respond(encode("gzip", body), 200, {"Content-Encoding": "gzip"})
        else:
            exchange.respond(body, 200, [("X-Echo", form) for form in forms])

    first = server.refresh_token_for("alice")
    credential = CREDENTIAL | {"flow": "refresh_token", "scope": "personal"}
    lab.serve(RULE, credentials={"crm": credential}, secrets={"crm": SECRET})
    lab.exeat.set_secret("crm.refresh", first, "--user", "alice")
    run = Run(lab.exeat, "--profile", "agent", "--user", "alice", "--", "sh")
    try:
        urls = "https://api.test/ https://api.test/echo 'https://api.test/echo?gzip'"
        seen = run.ask(f"env; for u in {urls}; do curl -si --compressed $u; done | tee /tmp/seen")
        seen += run.ask("curl -si -d grant_type=refresh_token https://login.test/token")
        assert marker in seen and '"owner": "alice"' in seen
        secrets = [SECRET, first, *server.refresh_tokens, *server.owners]
        assert len(secrets) == 4
        (qemu,) = [
            p for p in descendants(run.process.pid) if "qemu" in Path(f"/proc/{p}/comm").read_text()
        ]
        forms = {form(secret) for secret in secrets for form in ECHO_FORMS.values()}
        assert found_in_memory(qemu, {marker, *forms}) == {marker}
        assert run.finish() == 0
    finally:
        run.close()

    for command in (["secret", "list"], ["sandbox", "list"], ["log"], ["log", "--json"]):
        lab.exeat.run(*command)
    lab.gateway.stop()
    for secret in secrets:
        assert not leaks(secret, seen + "\n".join(lab.exeat.output))
        for path, content in lab.exeat.files().items():
            assert not leaks(secret, content), path
