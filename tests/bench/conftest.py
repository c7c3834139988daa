from tests.cli.conftest import checkout, model

__all__ = ["checkout", "model"]
