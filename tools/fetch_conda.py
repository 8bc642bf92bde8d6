"""usage: PREFIX SPEC... Installs packages of conda-forge. For install_from_conda in setup.sh."""

import asyncio
import os
import sys

import rattler  # type: ignore[import-not-found]


async def fetch(prefix: str, specs: list[str]) -> None:
    packages = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1], sys.argv[2:]))
    # Rattler's threads sometimes crash an interpreter that shuts down in good order.
    os._exit(0)
