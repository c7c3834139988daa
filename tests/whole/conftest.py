from tests.cli.conftest import checkout
from tests.lsp.conftest import root, start

__all__ = ["checkout", "root", "start"]
