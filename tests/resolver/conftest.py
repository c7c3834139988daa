from contextlib import ExitStack

import pytest

from crossguard.resolver.workspace import Workspace
from tests.fixture import write_files

pytest.register_assert_rewrite("tests.resolver.expectations")


@pytest.fixture
def root(tmp_path):
    """The workspace, with room beside it for what lies outside."""
    (tmp_path / "repository").mkdir()
    return tmp_path.resolve() / "repository"


@pytest.fixture
def indexed(root):
    with ExitStack() as stack:

        def open_workspace(fixture="", **options):
            write_files(root, fixture)
            workspace = stack.enter_context(Workspace(root, **options))
            workspace.index()
            return workspace

        yield open_workspace
