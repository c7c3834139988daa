from tests.cli.driver import SAFE, crossguard


def doctor():
    return " ".join(crossguard("doctor").stdout.split())


def test_a_framework_with_routes_is_not_named(checkout):
    checkout.write(SAFE)
    report = doctor()
    assert "ok Routes 1 route: 1 anonymous" in report
    assert "no route was found" not in report


def test_a_framework_without_routes_is_named_with_its_package(checkout):
    checkout.write(SAFE + '//- admin/package.json\n{ "dependencies": { "sails": "1", "lodash": "4" } }')
    assert "note Routes admin/package.json depends on sails, but no route was found there" in doctor()


def test_a_declared_file_or_export_that_does_not_exist_is_named(checkout):
    checkout.write(SAFE)
    (checkout.root / ".crossguard.toml").write_text("""
        library.packages."./src/books.ts ./src/gone.ts" = "Books"
        library.types.Books."findBooks findAuthors" = { sink = "sql" }
    """)
    report = doctor()
    assert "names findAuthors, which src/books.ts does not export" in report
    assert "names ./src/gone.ts, which is no source file" in report
