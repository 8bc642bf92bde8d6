"""`exeat mcp`, with the official client."""

import asyncio
import json
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters

from harness.program import BINARY, ROOT
from harness.waiting import wait_until

PROCESS = ("--isolation", "process")


def converse(lab, talk, *options):
    """`talk` gets the client, and a function that gives a tool's text and whether it failed."""

    async def main():
        server = StdioServerParameters(
            command=str(BINARY), args=["mcp", *options], env=lab.exeat.env
        )
        async with Client(server) as client:

            async def execute(name, **arguments):
                result = await client.call_tool(name, arguments)
                [content] = result.content
                return content.text, result.is_error

            await talk(client, execute)

    asyncio.run(main())


def test_the_tools_work_in_one_sandbox_that_ends_with_the_server(lab):
    (project := lab.folder / "project").mkdir()
    lab.origin()
    lab.serve()

    async def talk(client, execute):
        assert [tool.name for tool in (await client.list_tools()).tools] == [
            "shell",
            "read_file",
            "write_file",
        ]
        text = "h\u00e9llo\n$(reboot) 'x'\n"
        assert not (await execute("write_file", path="a b/$(id).txt", content=text))[1]
        assert await execute("read_file", path="/workspace/a b/$(id).txt") == (text, False)
        assert await execute("shell", command="ls", workdir="a b") == ("$(id).txt\n", False)
        assert await execute("shell", command="echo a; echo b >&2; exit 3") == (
            "a\nb\n[exit status 3]",
            True,
        )
        assert await execute("shell", command="curl -s https://api.test/") == ("ok", False)
        assert "no_rule" in (await execute("shell", command="curl -s https://evil.test/"))[0]

    converse(lab, talk, *PROCESS, "--allow", "api.test", "--workspace", str(project))
    lab.exeat.record("sandbox", action="exited")
    assert (project / "a b/$(id).txt").read_text().startswith("h\u00e9llo")


def test_what_goes_wrong_comes_back_as_bounded_text(lab):
    async def talk(client, execute):
        async def failure(name, **arguments):
            text, is_error = await execute(name, **arguments)
            assert is_error
            return text

        assert "No such file" in await failure("read_file", path="missing")
        assert "is over 64 MiB" in await failure("read_file", path="/dev/zero")
        assert "`command` is missing" in await failure("shell")
        assert "did you mean `timeout`" in await failure("shell", command="true", timeuot=1)
        assert "[exit status 125]" in await failure("shell", command="sleep 60", timeout=1)
        assert "Is a directory" in await failure("write_file", path="/tmp", content="")
        text, _ = await execute("shell", command="printf '\\377'; seq 1000000")
        assert text.startswith("\ufffd1\n") and text.endswith("\n1000000\n") and len(text) < 110_000
        with pytest.raises(MCPError, match="there is no tool"):
            await client.call_tool("reboot", {})

    lab.serve()
    converse(lab, talk, *PROCESS)


def test_calls_run_side_by_side_and_one_that_is_cancelled_is_killed(lab):
    lab.serve()
    name = lab.exeat.json("sandbox", "create", *PROCESS)["name"]

    async def talk(client, execute):
        slow = asyncio.create_task(execute("shell", command="echo $$ >/tmp/pid; sleep 600"))
        await execute("shell", command="until test -s /tmp/pid; do sleep 0.05; done")
        slow.cancel()
        assert not (
            await execute(
                "shell", command="while kill -0 $(cat /tmp/pid); do sleep 0.05; done", timeout=20
            )
        )[1]

    converse(lab, talk, "--sandbox", name)
    assert [each["state"] for each in lab.exeat.json("sandbox", "list")] == ["active"]


def test_a_script_can_pipe_lines_in_and_bad_ones_are_answered(lab):
    lab.serve()
    call = {
        "jsonrpc": "2.0",
        "id": "a",
        "method": "tools/call",
        "params": {"name": "shell", "arguments": {"command": "echo hi"}},
    }
    lines = ["{oops", "[]", '{"id": 1, "method": "resources/list"}\r', json.dumps(call)]
    *errors, answer = map(
        json.loads, lab.exeat.run("mcp", *PROCESS, stdin="\n".join(lines)).stdout.splitlines()
    )
    assert [error["error"]["code"] for error in errors] == [-32700, -32600, -32601]
    assert (answer["id"], answer["result"]["content"][0]["text"]) == ("a", "hi\n")
    wait_until(lambda: lab.exeat.json("sandbox", "list") == [], "the sandbox to go")


def test_the_example_runs(lab, run):
    lab.serve()
    printed = run(sys.executable, ROOT / "sdk/mcp/hello.py").splitlines()
    assert printed[:2] == ["shell read_file write_file", "5050"] and "no_rule" in printed[2]
