"""The ways in which editors and operating systems save one text."""

import re

import pytest


def _in_quotes(match):
    return f'= "{match[1].replace("_", "")}"\n'


AS_PEOPLE_SAVE = pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: text.encode(), id="plain"),
        pytest.param(lambda text: text.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(lambda text: text.encode("utf-8-sig"), id="bom"),
        pytest.param(lambda text: text.replace("\n", "\r\n").encode("utf-16"), id="utf-16"),
        pytest.param(lambda text: f"\ufeff{text}".encode("utf-16-be"), id="utf-16-be"),
        pytest.param(lambda text: f"# café\n{text}".encode("latin-1"), id="latin-1"),
        pytest.param(lambda text: text.replace(" = ", "\t=\t").encode(), id="tabs"),
        pytest.param(lambda text: text.replace(" ", "\xa0").encode(), id="no-break-spaces"),
        pytest.param(lambda text: re.sub(r"= ([\d._]+|false)\n", _in_quotes, text).encode(), id="quoted"),
        pytest.param(lambda text: text.rstrip().encode(), id="no-final-newline"),
        pytest.param(lambda text: text.replace("\n\n", "\n\f\n").encode(), id="form-feeds"),
    ],
)
