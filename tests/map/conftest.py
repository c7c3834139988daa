import itertools
import textwrap

import pytest

from crossguard.resolver.source import Source
from crossguard.resolver.workspace import Workspace
from crossguard.review.listing import listed
from crossguard.review.pipeline import Inspector
from crossguard.review.project import Project
from tests.fixture import split_files


class Application:
    """Holds one fixture at a time. One workspace serves all, as workers are slow to start."""

    def __init__(self, workspace):
        self.inspector = Inspector(workspace, Project())
        self._numbers = itertools.count()
        self.sources = {}

    def load(self, fixture):
        """A fixture with no file names is `app.ts`."""
        workspace, folder = self.inspector.workspace, f"case{next(self._numbers)}"
        for path in self.sources:
            workspace.remove_overlay(path)
        files = split_files(fixture if "//- " in fixture else f"//- app.ts\n{textwrap.dedent(fixture)}")
        self.sources = {
            f"{folder}/{path}": Source(f"{folder}/{path}", text.encode()) for path, text in files.items()
        }
        for path, source in self.sources.items():
            workspace.overlay(path, source)
        workspace.index()

    def routes(self, fixture):
        self.load(fixture)
        return listed(self.inspector.routes())

    def findings(self, fixture):
        """Each distinct `class level`, for a fixture in which a route was found and run to its end."""
        rows = self.routes(fixture)
        assert rows
        assert not [bound for row in rows for bound in row.bounds]
        return sorted({f"{finding.defect_class} {finding.level}" for finding in self.inspector.flows()})


@pytest.fixture(scope="session")
def application(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("map")) as workspace:
        yield Application(workspace)
