import pytest

from tests.model.desk import Desk


@pytest.fixture
def desk(tmp_path, model):
    made = Desk(tmp_path, model.url)
    yield made
    made.store.close()
