"""Holds the #include lines to the architecture.

- A folder includes only itself and those listed before it in CMakeLists.txt.
- The folders that do no I/O reach no socket header, even through one of ours.
- Our headers include no third-party header, which keeps builds quick and libraries replaceable.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

FOLDERS_WITHOUT_IO = ("policy/", "inspect/", "tls/", "gateway/http/")
# Of gateway/net/, wire.h alone is a bare interface.
SOCKET_HEADER = re.compile(
    r"sys/(socket|un|epoll|select)\.h|(netdb|poll|ifaddrs|ares)\.h|(net|netinet|arpa)/.*"
    r"|boost/asio.*|base/unix_socket\.h|gateway/net/(?!wire\.h).*"
)
# The C++ library's headers have no folder and no extension.
PLATFORM_HEADER = re.compile(
    r"[a-z_]+|(sys|linux|net|netinet|arpa)/.*"
    r"|(dirent|fcntl|grp|netdb|poll|pthread|pwd|sched|signal|spawn|termios|unistd)\.h"
)
# Pairs of our header and a library that it may include.
SHARED_LIBRARIES = (
    ("", "fmt/"),
    ("base/json.h", "boost/json"),
    ("gateway/channel/codec.h", "boost/pfr"),
)

FOLDER_LIST = re.compile(r"foreach\(folder\s([^)]+)\)")
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')


@dataclass(frozen=True)
class Include:
    line: int
    name: str
    quoted: bool


class Project:
    def __init__(self, root: Path) -> None:
        listed = FOLDER_LIST.search((root / "CMakeLists.txt").read_text())
        if not listed:
            raise SystemExit("CMakeLists.txt has no foreach(folder ...) to read the order from")
        self.folders = listed[1].split()
        self.includes = {
            path.relative_to(root).as_posix(): list(_read_includes(path))
            for folder in self.folders
            for path in sorted((root / folder).rglob("*"))
            if path.suffix in (".h", ".cc")
        }

    def faults(self) -> Iterator[str]:
        for file, includes in self.includes.items():
            for include in includes:
                for rule in (self._direction, self._sockets, self._third_party):
                    if fault := rule(file, include):
                        yield f"{file}:{include.line}: {fault}"

    def _direction(self, file: str, include: Include) -> str | None:
        own, (other, *rest) = PurePosixPath(file).parts[0], PurePosixPath(include.name).parts
        if other not in self.folders or ".." in rest:
            return f'write "{include.name}" as a path from the root' if include.quoted else None
        if self.folders.index(other) > self.folders.index(own):
            return f"{own}/ may not include {include.name}: {other}/ is above it"
        return None

    def _sockets(self, file: str, include: Include) -> str | None:
        if file.startswith(FOLDERS_WITHOUT_IO) and (path := self._path_to_socket(include.name)):
            return f"this folder does no I/O, but includes {' -> '.join(path)}"
        return None

    def _path_to_socket(self, name: str, seen: set[str] | None = None) -> list[str]:
        if SOCKET_HEADER.fullmatch(name):
            return [name]
        seen = seen or set()
        seen.add(name)
        for include in self.includes.get(name, []):
            if include.name not in seen and (path := self._path_to_socket(include.name, seen)):
                return [name, *path]
        return []

    def _third_party(self, file: str, include: Include) -> str | None:
        if not file.endswith(".h") or include.quoted or PLATFORM_HEADER.fullmatch(include.name):
            return None
        if any(
            file.startswith(header) and include.name.startswith(library)
            for header, library in SHARED_LIBRARIES
        ):
            return None
        return f"move the third-party <{include.name}> from this header to a .cc file"


def _read_includes(path: Path) -> Iterator[Include]:
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        if match := INCLUDE.match(line):
            yield Include(number, match[2], match[1] == '"')


def main() -> int:
    faults = list(Project(Path(__file__).resolve().parent.parent).faults())
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
