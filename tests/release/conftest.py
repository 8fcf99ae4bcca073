import os
import platform
from pathlib import Path

import old_program
import pytest


@pytest.fixture(scope="session")
def root():
    return Path(os.environ["WEFT_BUILD_DIR"])


@pytest.fixture(scope="session")
def program(root, tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("the release's program is x86-64 assembly")
    return old_program.link(root, tmp_path_factory.mktemp("program"))
