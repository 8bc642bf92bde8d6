"""Workspaces and copies. The host's side is the same for all back ends, so most use one."""

import base64
import json
import os
import subprocess

import pytest

from harness.lab import SECRET
from harness.launch import GUEST_PATIENCE, stop_on_demand_gateway

PROCESS = ("--isolation", "process")
GIT = "git -c user.name=test -c user.email=test@example.test"


@pytest.fixture
def box(create, project):
    return lambda *more, **options: create(*PROCESS, "--workspace", str(project), *more, **options)


def held(changes):
    return {change["path"]: change["held"] for change in changes if change["held"]}


def on_host(folder, script):
    done = subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)
    return done.stdout.decode()


def test_changes_are_listed_applied_and_recorded(lab, create, isolation, project):
    odd = "a b\n\x1b[2J\udcff"
    (project / odd).write_text("odd")
    (project / "link").symlink_to("kept")
    kept = (project / "kept").stat()
    box = create("--isolation", isolation, "--workspace", str(project))
    assert box.json("diff") == []
    assert lab.exeat.json("sandbox", "list")[0]["marks"] == ["private"]

    box.sh(
        "echo more >>edited; rm deleted; touch kept; chmod +x src/main.py; cp a* copy;"
        "mkdir -p new/empty; ln -s ../kept new/link; echo more >>$(readlink link)x; rm keptx a*"
    )
    changes = {(change["change"], change["path"]) for change in box.json("diff")}
    assert changes == {
        *(("added", path) for path in ("copy", "new", "new/empty", "new/link")),
        *(("modified", "edited"), ("modified", "src/main.py")),
        *(("deleted", "deleted"), ("deleted", odd.replace("\udcff", "\ufffd"))),
    }
    assert "\x1b" not in box.do("diff").stdout and (project / "deleted").exists()

    assert not held(box.json("rm")["changes"])
    assert sorted(os.listdir(project)) == ["copy", "edited", "kept", "link", "new", "src"]
    assert (project / "edited").read_text() == "edited\nmore\n"
    assert (project / "new/link").read_text() == "kept\n" and (project / "new/empty").is_dir()
    assert os.access(project / "src/main.py", os.X_OK)
    assert (project / "kept").stat().st_mtime_ns == kept.st_mtime_ns
    record = box.record("files", action="out")
    assert record["modified"] == ["edited", "src/main.py"] and record["count"] == 8


@pytest.mark.parametrize(("suffix", "text"), [("", "new\n"), (":ro", "edited\n")])
def test_run_applies_changes_unless_told_not_to(lab, create, project, suffix, text):
    options = (*PROCESS, "--workspace", f"project/{suffix}")
    lab.exeat.run("run", *options, "--", "sh", "-c", "echo new >edited; exit 3", status=3)
    assert (project / "edited").read_text() == text


def test_no_link_device_or_mode_escapes(lab, create, project):
    outside = lab.folder / "outside"
    outside.mkdir()
    (project / "door").symlink_to(outside)
    box = create("--workspace", str(project))
    box.sh(
        "ln -s /etc/passwd absolute; ln -s ../outside up; ln -s src/../.. roundabout;"
        "ln -s door/file by-door; mknod device c 1 1; mkfifo pipe; chmod 6777 edited;"
        "rm -r src; ln -s ../outside src"
    )
    # A folder that the host has turned into a link meanwhile.
    box.sh("mkdir swapped; touch swapped/file")
    (project / "swapped").symlink_to(outside)

    refused = held(json.loads(box.do("rm", "--json", status=1).stdout)["changes"])

    hostile = {"absolute", "up", "roundabout", "by-door", "device", "pipe", "src", "swapped/file"}
    assert hostile <= refused.keys()
    assert not any(os.path.lexists(project / name) for name in hostile - {"src"})
    assert not (project / "src").is_symlink() and not os.listdir(outside)
    assert not (project / "edited").stat().st_mode & 0o7000


def test_commits_come_back_and_hooks_and_config_do_not(box, project):
    on_host(
        project,
        f"git init -q; git add .; {GIT} commit -qm first; git config include.path ../team.inc",
    )
    config = (project / ".git/config").read_text()
    sandbox = box()
    sandbox.sh(
        f"echo new >edited; {GIT} commit -qam second; git config core.fsmonitor evil;"
        "echo evil | tee .git/hooks/pre-commit .git/commondir team.inc; git init -q src/inner;"
        "echo gitdir: elsewhere >src/.git; mkdir -p .GIT/hooks .husky; touch .GIT/hooks/x .husky/x;"
        "git init -q --bare bare"
    )
    assert ".git/config" in held(sandbox.json("diff"))

    done = sandbox.do("rm")

    assert "held back" in done.stderr and ".git/hooks/pre-commit" in done.stderr
    assert (project / ".git/config").read_text() == config
    for path in (
        *(".git/hooks/pre-commit", ".git/commondir", "team.inc", "src/inner/.git/config"),
        *("src/.git", ".GIT/hooks/x", ".husky/x", "bare/config"),
    ):
        assert not (project / path).exists()
        assert any(each.startswith(path) for each in sandbox.record("files", action="out")["held"])
    assert on_host(project, "git fsck && git log --format=%s").split() == ["second", "first"]


def test_what_the_host_changed_meanwhile_is_kept(box, project):
    sandbox = box()
    sandbox.sh("echo theirs | tee edited added; echo same >kept; rm -r deleted src")
    for name in ("edited", "added", "deleted", "src/extra"):
        (project / name).write_text("ours")
    (project / "kept").write_text("same\n")

    done = sandbox.do("rm")

    for name in ("edited", "added", "deleted", "src/extra"):
        assert (project / name).read_text() == "ours"
    assert (project / f"edited.from-{sandbox.name}").read_text() == "theirs\n"
    assert done.stderr.count("changed on the host meanwhile") == 3 and "kept" not in done.stderr


@pytest.mark.sqlite
def test_the_home_and_the_config_neither_enter_nor_come_back(lab, create):
    lab.configure()
    config = lab.exeat.config.rename(lab.folder / "outer.yaml")
    (lab.exeat.home / "origins.pem").rename(lab.folder / "origins.pem")
    text = config.read_text()
    os.link(config, lab.folder / "alias")
    box = create(*PROCESS, "--config", str(config), "--workspace", str(lab.folder))
    assert box.sh("ls") == "origins.pem" and "exeat's own" in box.notices

    stop_on_demand_gateway(lab.exeat)
    box.sh("mkdir home; echo evil | tee home/exeat.yaml outer.yaml alias; ln -s home/vault.db link")
    assert (
        "exeat's own"
        in lab.exeat.run("sandbox", "cp", "home/master.key", f"{box.id}:", status=1).stderr
    )
    lab.exeat.run("sandbox", "cp", f"{box.id}:outer.yaml", ".", status=1)
    box.do("rm")

    assert config.read_text() == text and "evil" not in lab.exeat.config.read_text()
    assert not (lab.folder / "link").is_symlink()


def test_a_file_that_holds_a_secret_is_left_out_and_named(lab, box, project):
    (project / ".env").write_text(f"KEY={SECRET}\n")
    (project / "encoded").write_bytes(base64.b64encode(f"user:{SECRET}".encode()))
    (project / "large").write_text(" " * ((1 << 20) - 9) + SECRET)
    sandbox = box("--secret", "KEY@api.test", env={"KEY": SECRET})

    assert sandbox.sh("ls -A").split() == ["deleted", "edited", "kept", "src"]
    assert sandbox.notices.count("it holds the secret KEY") == 3
    lab.exeat.run("sandbox", "cp", "project/.env", f"{sandbox.id}:/tmp", status=1)
    assert not sandbox.sh("ls -A /tmp; echo KEY=other >.env")
    sandbox.do("rm")
    assert SECRET in (project / ".env").read_text()
    assert SECRET.encode() not in b"".join(lab.exeat.audit_lines())


def test_copies_go_both_ways_as_cp_would(lab, create, isolation, project):
    def copy(source, destination, status=0):
        arguments = (path.replace("box:", f"{box.name}:") for path in (source, destination))
        return lab.exeat.run("sandbox", "cp", *arguments, status=status, timeout=GUEST_PATIENCE)

    data = os.urandom(3 << 20)
    (project / "data").write_bytes(data)
    box = create("--isolation", isolation)
    copy("project", "box:/tmp")
    copy("project/src/.", "box:/srv/new")
    copy("project/kept", "box:renamed")
    assert box.sh("cat /tmp/project/kept /srv/new/main.py ~/renamed") == "kept\nsrc/main.py\nkept"
    assert lab.exeat.json("sandbox", "list")[0]["marks"] == ["private"]

    copy("box:/tmp/project", "back")
    copy("box:renamed", "back")
    assert (lab.folder / "back/data").read_bytes() == data
    assert (lab.folder / "back/renamed").read_text() == "kept\n"
    assert "No such file" in copy("box:absent", ".", status=1).stderr
    assert "ID:PATH" in copy("project", "back", status=2).stderr


def test_a_workspace_that_does_not_fit_is_refused(lab, create, project):
    (project / "large").write_bytes(bytes(17 << 20))
    options = (*PROCESS, "--disk", "16MiB", "--workspace", "project")
    assert "raise --disk" in lab.exeat.run("sandbox", "create", *options, status=1).stderr
    assert lab.exeat.json("sandbox", "list") == []


@pytest.mark.parametrize(
    ("set_up", "attempt", "hook"),
    [
        ("git init -q r; git -C r config core.hooksPath hk", "mkdir r/hk", "r/hk/pre-commit"),
        (
            "git config core.hooksPath to/hooks",
            "mkdir -p e/hooks; ln -s e to",
            "to/hooks/pre-commit",
        ),
        ("git config core.hooksPath hk; ln -s src hk", "rm hk; mkdir hk", "hk/pre-commit"),
        ("ln -s ../../a .git/hooks/pre-commit; ln -s kept a", "rm a", ".git/hooks/pre-commit"),
        ("ln -s ../../a .git/hooks/pre-commit", "", ".git/hooks/pre-commit"),
        ("git config core.hooksPath hk; chown -R 1234 . || true", "mkdir hk", "hk/pre-commit"),
        ("git config core.hooksPath hk; echo '[' >>.git/config", "mkdir hk", "hk/pre-commit"),
    ],
    ids=["inner", "new_link", "old_link", "middle_link", "dangling", "anothers", "unreadable"],
)
def test_a_hook_is_held_wherever_git_would_find_it(box, project, set_up, attempt, hook):
    on_host(project, f"git init -q; {set_up}")
    sandbox = box()
    assert sandbox.sh(f"{attempt}\necho evil >{hook}; cat {hook}") == "evil"
    assert "hook or its config" in sandbox.do("rm", status=None).stderr
    assert "evil" not in on_host(project, f"cat {hook} || true")


def test_a_repository_that_both_sides_changed_stays_whole(box, project):
    on_host(project, f"git init -qb main; git add .; {GIT} commit -qm first; git branch old")
    on_host(project, f"git pack-refs --all; {GIT} commit -qm second --allow-empty; git branch new")
    sandbox = box()
    sandbox.sh(f"git gc -q; git switch -qc work; {GIT} commit -qm third --allow-empty")
    on_host(project, "git branch -D old")
    assert ".git/packed-refs" in held(sandbox.json("diff"))

    sandbox.do("rm")

    branches = on_host(
        project, "git fsck && git branch --format='%(HEAD)%(refname:short) %(subject)'"
    )
    assert branches.split("\n")[:-1] == [
        "*main second",
        " new second",
        f" work.from-{sandbox.name} third",
    ]
    remover = box()
    remover.sh("rm -r .git")
    remover.do("rm")
    assert on_host(project, "git fsck >&2 && git log --format=%s").split() == ["second", "first"]


def test_nothing_is_deleted_for_what_does_not_arrive(lab, box, project):
    (project / "door").symlink_to("/etc")
    (project / "dangling").symlink_to(lab.folder / "absent")
    sandbox = box()
    sandbox.sh(
        "mkdir .husky; mv kept .husky/x; ln -sf door/passwd edited;ln -s dangling by-it; rm deleted"
    )
    sandbox.do("rm")
    assert sorted(os.listdir(project)) == ["dangling", "door", "edited", "kept", "src"]
    assert (project / "edited").read_text() == "edited\n"

    sandbox = box("--disk", "16MiB")
    sandbox.sh("truncate -s 15M holes; truncate -s 16M huge; mv kept moved")
    assert "are lost" in sandbox.do("rm", status=1).stderr
    assert (project / "kept").read_text() == (project / "moved").read_text()
    assert (project / "holes").stat().st_size == 15 << 20 and not (
        project / "holes"
    ).stat().st_blocks


def test_files_folders_and_links_take_each_others_places(box, project):
    (project / "up").symlink_to("empty/../kept")
    (project / "empty").mkdir()
    sandbox = box()
    sandbox.sh("rm -r src kept; echo file >src; mkdir kept; touch kept/a; ln -sf src edited")
    sandbox.sh("rmdir empty; ln -s . empty")
    assert list(held(sandbox.json("rm")["changes"])) == ["empty"]
    assert (project / "edited").read_text() == "file\n" and os.listdir(project / "kept") == ["a"]


def test_the_sandboxs_side_of_a_conflict_always_finds_a_place(box, project):
    (project / "edited.from-dev").write_text("earlier")
    sandbox = box("--name", "dev")
    sandbox.sh("echo theirs | tee edited src/new")
    on_host(project, "echo ours >edited; rm -r src")
    sandbox.do("rm")
    assert (project / "edited.from-dev-2").read_text() == (project / "src/new").read_text()


def test_a_failed_return_keeps_the_sandbox_and_a_deep_tree_is_no_failure(lab, create, project):
    lab.origin("api.test")
    lab.serve()
    box = create("--workspace", str(project), "--allow", "api.test")
    deep = "import os\nfor _ in range(30): os.mkdir('d' * 200); os.chdir('d' * 200)"
    box.sh(f'echo new >edited; python3 -c "{deep}"; mv /workspace /away')
    assert "is kept" in box.do("rm", status=1).stderr

    assert "curl: (" in box.sh(
        "mv /away /workspace; curl -sSm 3 https://api.test/", "--workdir", "/", status=None
    )
    assert "too deep" in box.do("rm").stderr
    assert (project / "edited").read_text() == "new\n"


def test_a_copy_replaces_no_pipe_and_no_variable_or_label_takes_a_secret(lab, create):
    lab.serve()
    options = (*PROCESS, "--secret", "KEY@api.test")
    env = {"KEY": SECRET, "COPY": SECRET}
    for more in (("--env", "COPY"), ("--label", f"key={SECRET}")):
        assert (
            "holds the"
            in lab.exeat.run("sandbox", "create", *options, *more, env=env, status=1).stderr
        )
    box = create(*options, env=env)
    assert "holds the secret KEY" in box.sh("env", "--env", "COPY", env=env, status=125)
    assert "the sandbox will see it" in box.sh(f": {SECRET}")
    assert SECRET.encode() not in b"".join(lab.exeat.audit_lines())

    os.mkfifo(lab.folder / "pipe")
    lab.exeat.run("sandbox", "cp", f"{box.id}:/etc/hostname", "pipe", status=1)
    assert (lab.folder / "pipe").is_fifo()
