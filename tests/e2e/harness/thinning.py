"""The pytest option `--thin`, for builds that are too slow to run every case."""

import zlib

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--thin", action="store_true", help="run one case of each costly test")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if not config.getoption("--thin"):
        return
    tests: dict[str, list[pytest.Item]] = {}
    for item in items:
        tests.setdefault(item.nodeid.partition("[")[0], []).append(item)
    dropped: set[pytest.Item] = set()
    for name, cases in tests.items():
        # Tables that share a gateway are cheap, and hold most of the malformed input.
        if "shared_lab" not in getattr(cases[0], "fixturenames", ()):
            # By name, so that the tests take turns with protocols and back ends.
            dropped |= set(cases) - {cases[zlib.crc32(name.encode()) % len(cases)]}
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]
