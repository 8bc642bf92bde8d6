"""Drives a sandbox as a model's harness would. It needs the mcp package, and exeat."""

import asyncio
import os

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

# The client passes on only a few variables unless it is given them.
SERVER = StdioServerParameters(
    command="exeat", args=["mcp", "--preset", "pypi"], env=dict(os.environ)
)


async def main() -> None:
    async with Client(SERVER) as client:

        async def execute(name: str, arguments: dict[str, str]) -> str:
            """All that a model's loop needs. Its own keys never come near the sandbox."""
            result = await client.call_tool(name, arguments)
            return "".join(part.text for part in result.content if isinstance(part, TextContent))

        print(*(tool.name for tool in (await client.list_tools()).tools))
        await execute("write_file", {"path": "sum.py", "content": "print(sum(range(101)))"})
        print(await execute("shell", {"command": "python3 sum.py"}), end="")
        print(await execute("shell", {"command": "curl --silent https://example.org/"}), end="")


asyncio.run(main())
