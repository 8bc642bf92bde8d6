import contextlib
import shutil
from pathlib import Path

import pytest

from harness.box import ISOLATIONS, Boxes


@pytest.fixture(scope="module", params=ISOLATIONS)
def isolation(request):
    return request.param


@pytest.fixture
def create(lab):
    with contextlib.closing(Boxes(lab)) as boxes:
        yield boxes


@pytest.fixture
def project(lab):
    """A folder on the host, to be a workspace."""
    folder = lab.folder / "project"
    (folder / "src").mkdir(parents=True)
    for name in ("kept", "edited", "deleted", "src/main.py"):
        (folder / name).write_text(f"{name}\n")
    return folder


@pytest.fixture
def own_cache(lab):
    """A cache that has only the default image, by a link."""
    default = Path(lab.exeat.json("image", "build")["folder"])
    images = lab.folder / "cache/exeat/images"
    (images / "names").mkdir(parents=True)
    (images / default.name).symlink_to(default)
    for name in default.parent.glob("names/default-*"):
        shutil.copy(name, images / "names")
    lab.exeat.env["XDG_CACHE_HOME"] = str(lab.folder / "cache")
    return images.parent
