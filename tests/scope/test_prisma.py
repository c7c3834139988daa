"""Reading `.prisma` files."""

from hypothesis import given
from hypothesis import strategies as st

from crossguard.resolver.prisma import parse_prisma
from crossguard.resolver.source import Source

PIECES = ["model A {", "enum B {", "}", "\n", " id Int", '"', "//", "/*", "*/", "\\", "é", "{"]


def parsed(text):
    return parse_prisma(Source("schema.prisma", text.encode()))


def outline(file):
    return [(each.bindings[0].name, file.lines(each)) for each in file.body.module.statements]


def test_braces_in_comments_and_strings_end_nothing():
    file = parsed('// model Old {\nmodel Book {\n  // }\n  tags Json @default("{}")\n}\n')
    assert outline(file) == [("Book", (2, 5))]


def test_a_model_that_is_never_closed_hides_only_itself():
    file = parsed("model Book {\n  id Int\nmodel Loan {\n  id Int\n}\n")
    assert outline(file) == [("Book", (1, 2)), ("Loan", (3, 5))]
    assert [file.source.line_of(start) for start, _ in file.body.hidden] == [1]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_declarations_that_do_not_overlap(text):
    edges = [edge for each in parsed(text).body.module.statements for edge in (each.start, each.end)]
    assert edges == sorted(edges)


def test_a_query_takes_the_model_of_the_nearest_schema(check):
    check("""
        //- shop/route.ts
        export const GET = (prisma) => prisma.book.findMany();
        //- office/schema.prisma
        model Book { // -
        }
        //- shop/schema.prisma
        model Book { // +
        }
    """)
