"""One CA hands over to the next, and clients that trust both notice nothing."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes

from harness import pki
from harness.handlers import Held
from harness.lab import ORIGIN_CA, Lab, address_text
from harness.pki import DAY
from harness.waiting import wait_until


def trusted(lab):
    """The certificates of `exeat ca`, which must be those of the home's files."""
    printed = lab.exeat.run("ca").stdout
    assert (lab.exeat.home / "ca.pem").read_text() == printed
    assert (lab.exeat.home / "ca-bundle.pem").read_text().endswith(printed)
    return x509.load_pem_x509_certificates(printed.encode())


def issuers(sandbox):
    """Over enough connections to meet each worker's cache."""
    leaves = (x509.load_der_x509_certificate(sandbox.leaf_of("api.test")) for _ in range(4))
    return {leaf.issuer for leaf in leaves}


def rotate(lab, *options):
    """Returns when the next CA takes over, or None if it has."""
    successor = lab.exeat.json("ca", "rotate", *options)["next"]
    return successor and datetime.fromisoformat(successor["takes_over"])


def test_both_are_trusted_and_the_old_one_signs_through_restarts(lab):
    sandbox = lab.serve().register()
    [old] = trusted(lab)

    before = datetime.now(UTC) - timedelta(seconds=1)
    takes_over = rotate(lab)
    assert before < takes_over - 7 * DAY <= datetime.now(UTC)
    first, new = trusted(lab)
    assert first == old and new.subject != old.subject
    assert issuers(sandbox) == {old.subject}

    described = lab.exeat.json("ca")
    lab.gateway.kill()
    lab.gateway.start()
    assert lab.exeat.json("ca") == described
    assert x509.load_pem_x509_certificate(described["next"]["certificate"].encode()) == new
    assert issuers(sandbox) == {old.subject}
    assert not any(b"PRIVATE KEY" in content for content in lab.exeat.files().values())


def test_the_new_one_takes_over_under_open_streams_and_old_tickets(lab):
    held = lab.origin().route("/held")(Held())
    sandbox = lab.serve("api.test").register()
    rotate(lab)
    old, new = trusted(lab)
    context = sandbox.tls_context()

    def fetch(session=None):
        tunnel = sandbox.tunnel("api.test:443")
        with context.wrap_socket(tunnel, server_hostname="api.test", session=session) as secured:
            secured.sendall(b"GET / HTTP/1.1\r\nHost: api.test\r\n\r\n")
            assert secured.recv(4096).startswith(b"HTTP/1.1 200")
            return secured.session

    assert issuers(sandbox) == {old.subject}
    ticket = fetch()
    call = sandbox.connect().begin_get("/held")
    call.read_until(b"first\n")

    rotate(lab, "--overlap", "1s")
    wait_until(lambda: fetch() and lab.exeat.records("ca", action="took_over"), "the handover")
    assert trusted(lab) == [new]
    assert issuers(sandbox) == {new.subject}
    fetch(ticket)
    held.release()
    assert call.response().body == b"first\nlast\n"

    records = lab.exeat.records("ca")
    assert [record["action"] for record in records] == ["announced", "announced", "took_over"]
    assert {record["sha256"] for record in records} == {new.fingerprint(hashes.SHA256()).hex()}


def test_a_handover_that_fell_due_with_no_gateway_happens_once(lab):
    sandbox = lab.serve().register()
    lab.gateway.stop()
    rotate(lab)
    _, new = trusted(lab)
    takes_over = rotate(lab, "--overlap", "1s")
    wait_until(lambda: not takes_over or datetime.now(UTC) > takes_over, "the overlap to end")

    lab.gateway.start()
    assert issuers(sandbox) == {new.subject}
    lab.gateway.restart()
    assert trusted(lab) == [new]
    assert len(lab.exeat.records("ca", action="took_over")) == 1


def test_a_handover_can_be_put_off(lab):
    sandbox = lab.serve().register()
    early = rotate(lab, "--overlap", "3s")
    rotate(lab, "--overlap", "1h")
    wait_until(lambda: datetime.now(UTC) > early, "the first overlap to end")
    lab.gateway.restart()
    old, _ = trusted(lab)
    assert issuers(sandbox) == {old.subject}


@pytest.mark.parametrize("stolen", ["signing", "next", "retired"])
@pytest.mark.sqlite
def test_no_ca_of_ours_vouches_for_an_origin(lab, stolen):
    """A gateway on a copy of the home poses as the origin."""
    with Lab(on_postgres=False) as twin:
        lab.addresses["api.test"] = address_text(twin.gateway.transparent)
        # As on a machine whose own trust store has been given both.
        system_roots = lab.folder / "roots.pem"
        lab.exeat.env["SSL_CERT_FILE"] = str(system_roots)
        sandbox = lab.serve("api.test").register()
        rotate(lab)
        shutil.copy(sandbox.ca_file, system_roots)
        shutil.copytree(lab.exeat.home, twin.exeat.home, ignore=shutil.ignore_patterns("*.sock"))
        twin.serve()
        if stolen == "next":
            rotate(twin, "--overlap", "0")
        if stolen == "retired":
            rotate(lab, "--overlap", "0")
            lab.gateway.restart()

        response = sandbox.get("api.test/")
        assert response.outcome == (502, "origin_untrusted") and b"own CA" in response.body


def test_an_imported_ca_that_was_replaced_may_vouch_for_origins(lab):
    lab.origin()
    sandbox = lab.serve("api.test", ca=lab.ca_files(ORIGIN_CA)).register()
    assert sandbox.get("api.test/").outcome == (502, "origin_untrusted")
    lab.configure("api.test")
    lab.gateway.restart()
    rotate(lab, "--overlap", "0")
    assert sandbox.get("api.test/").body == b"ok"


def test_an_imported_ca_is_not_rotated(lab):
    lab.serve(ca=lab.ca_files(pki.authority("Corporate")))
    assert "imported" in lab.exeat.refusal("ca", "rotate")


def test_an_import_ends_a_rotation(lab):
    lab.serve()
    rotate(lab)
    corporate = pki.authority("Corporate")
    lab.configure(ca=lab.ca_files(corporate))
    lab.gateway.restart()
    assert trusted(lab) == [corporate.certificate]


def test_a_ca_near_its_end_is_warned_of_and_overlaps_no_longer_than_it_lives(lab):
    ageing = pki.authority("Ageing", lifetime=3 * DAY)
    assert "warning: the CA expires" in lab.serve(ca=lab.ca_files(ageing)).stderr

    lab.configure()
    lab.gateway.restart()
    assert "exeat ca rotate" in lab.gateway.stderr
    assert rotate(lab) == ageing.certificate.not_valid_after_utc
    lab.gateway.restart()
    assert "warning" not in lab.gateway.stderr


def test_an_expired_ca_stops_the_start_and_rotating_cures_that(lab):
    lab.origin()
    brief = pki.authority("Brief", lifetime=timedelta(seconds=5))
    lab.configure(ca=lab.ca_files(brief))
    lab.exeat.run("init")
    wait_until(lambda: datetime.now(UTC) > brief.certificate.not_valid_after_utc, "the CA's end")
    lab.configure("api.test")
    assert "exeat ca rotate" in lab.exeat.refusal("serve")

    assert rotate(lab) is None
    lab.gateway.start()
    assert lab.gateway.register().get("api.test/").status == 200


@pytest.mark.parametrize("overlap", ["soon", "3"])
def test_an_overlap_that_is_no_duration_or_has_no_unit_is_bad_usage(lab, overlap):
    lab.serve()
    before = trusted(lab)
    assert "7d" in lab.exeat.run("ca", "rotate", "--overlap", overlap, status=2).stderr
    assert trusted(lab) == before
