import pytest

from crossguard.server.consent import grant_consent
from tests.fixture import write_files
from tests.lsp.editor import Editor


@pytest.fixture
def root(tmp_path):
    folder = tmp_path.resolve() / "shop"
    folder.mkdir()
    return folder


@pytest.fixture
async def start(root):
    """Writes the files and starts an editor on them. Afterwards the server must have logged no error."""
    editors = []

    async def start_editor(files="", **options):
        write_files(root, files)
        editors.append(editor := Editor(root))
        await editor.start(**options)
        return editor

    yield start_editor
    for editor in editors:
        await editor.quit()
    assert [each.message for editor in editors for each in editor.log_messages] == []


@pytest.fixture
def start_with_model(start, model, root):
    async def start_editor(files="", *, has_consent=True, prepare=None, **settings):
        if has_consent:
            grant_consent(root, model.url)
        usual = {"api_key": "dummy", "base_url": model.url, "debounce": 0, "review_interval": 0}
        return await start(files, settings=usual | settings, prepare=prepare)

    return start_editor
