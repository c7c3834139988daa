import pytest

from tests.map.conftest import application

__all__ = ["application"]

pytest.register_assert_rewrite("tests.fixes.mending")
