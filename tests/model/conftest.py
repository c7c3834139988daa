import pytest

from tests.model.desk import Desk
from tests.scripted_model import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def desk(tmp_path, model):
    made = Desk(tmp_path, model.url)
    yield made
    made.store.close()
