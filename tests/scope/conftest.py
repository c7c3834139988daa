import itertools

import pytest

from crossguard.review.scope.scope import DEFAULT_BUDGET
from tests.fixture import inspecting, split_files
from tests.scope.marks import PACKAGE, assert_marks_hold


@pytest.fixture
def scope_of(tmp_path):
    """The scope of a fixture's first file, or of `target`."""
    folders = (tmp_path / str(number) for number in itertools.count())

    def build(fixture, budget=DEFAULT_BUDGET, project=None, target=None):
        root = next(folders)
        root.mkdir()
        (root / "package.json").write_text(PACKAGE)
        with inspecting(root, fixture, project) as inspector:
            return inspector.scope(target or next(iter(split_files(fixture))), budget)

    return build


@pytest.fixture
def check(scope_of):
    """Asserts that the scope is complete, shows each line marked `// +`, and shows none marked `// -`."""

    def run(fixture):
        scope = scope_of(fixture)
        assert_marks_hold(scope, fixture)
        assert [item.symbol for item in scope.unseen if item.direct] == []
        return scope

    return run
