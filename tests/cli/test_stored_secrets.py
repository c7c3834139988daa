"""No secret is kept on disk."""

import pytest

from crossguard.cache.store import Store
from tests.cli.driver import UNSAFE, review

SECRET = "quince" + "Marmalade77"


def files_with_the_secret(home):
    return [file for file in home.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]


@pytest.mark.parametrize(
    "code",
    [
        f'export const key = "sk_live_{SECRET}";',
        f"export const url = `postgres://app:{SECRET}@db`;",
        f"// The password is {SECRET}.",
        f"export const page = <p>{SECRET}</p>;",
        f'import "https://{SECRET}@example.com/a.ts";',
        f'import "https://example.com/a.ts?token={SECRET}";',
        f'const broken = "{SECRET}',
    ],
)
def test_the_stored_facts_hold_no_literal(checkout, home, code):
    checkout.write(UNSAFE + f'//- .crossguard.toml\nexclude = ["keys.tsx"]\n//- keys.tsx\n{code}\n')
    review("--no-model", exits=1)
    assert list(home.rglob("cache.db")) and files_with_the_secret(home) == []


def test_the_facts_of_the_first_release_are_dropped(checkout, home):
    with Store(home / "cache/facts", 10**6) as old:
        old.put("shard", SECRET.encode())
    checkout.write(UNSAFE)
    review("--no-model")
    assert files_with_the_secret(home) == []
