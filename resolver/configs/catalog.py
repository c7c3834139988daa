"""The config files that have been read, and what is wrong with them."""

from crossguard.resolver.configs.documents import Document, read_json, read_yaml
from crossguard.resolver.files import Files
from crossguard.resolver.limits import YAML_BYTES
from crossguard.resolver.memo import remembered


class Catalog:
    def __init__(self, files: Files) -> None:
        self.memo = files.memo
        self._files = files

    @remembered
    def document(self, path: str) -> Document:
        if path.endswith(".yaml"):
            return read_yaml(self._files.read(path, YAML_BYTES))
        return read_json(self._files.read(path))
