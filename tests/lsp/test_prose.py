from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crossguard.server.lsp.prose import Prose, unlinked

PIECES = [
    *"`\\*_[]()<>!#&|~ \n\x1b",
    "```",
    "[a](command:run)",
    "![a](https://example.com/a.png)",
    "<img src=x>",
    "<https://example.com>",
    "[a]: https://example.com",
    "https://example.com",
    "www.example.com",
    "a@example.com",
    "word",
]
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def rendered(prose):
    tokens = MarkdownIt("commonmark").parse(str(prose))
    return [inner for token in tokens for inner in (token, *(token.children or ()))]


@given(HOSTILE, HOSTILE)
@example("`a``[b](c)`", "```\n[a](b)")
def test_no_text_becomes_a_link_an_image_or_html(text, code):
    prose = Prose(is_markdown=True)
    for write in (prose.heading, prose.paragraph, prose.item):
        write(text)
    prose.code(code)
    prose.paragraph(text)
    tokens = rendered(prose)
    assert not {token.type for token in tokens} & {"link_open", "image", "html_inline", "html_block"}
    assert not any(
        bait in token.content for token in tokens if token.type == "text" for bait in ("://", "www.", "@")
    )
    assert "\x1b" not in str(prose)


def test_ordinary_text_is_left_readable():
    prose = Prose(is_markdown=True)
    prose.paragraph("The `user_id` (see account_id) isn't checked.")
    prose.paragraph("1. comes first")
    assert str(prose) == "The `user_id` (see account_id) isn't checked.\n\n1\\. comes first"


def test_a_message_holds_no_link():
    assert unlinked("[run](command:x)") == "[run] (command:x)"


def test_no_mark_can_reorder_a_message():
    assert unlinked("a\u061c\u200f\u202e\u2067b") == "a\ufffd\ufffd\ufffd\ufffdb"
