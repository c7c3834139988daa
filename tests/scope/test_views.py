"""A file that only draws goes to the model only on demand."""

import pytest

from crossguard.review.scope.views import is_pure_view


@pytest.mark.parametrize(
    ("code", "is_pure"),
    [
        ("export const Title = ({ text }) => <h1 onClick={() => save(text)}>{text}</h1>;", True),
        ("export const Title = ({ text }) => <h1 dangerouslySetInnerHTML={{ __html: text }} />;", False),
        ("export default async function Page() { return <p>{await load()}</p>; }", False),
        ("export const loader = () => load();\nexport default () => <p />;", False),
        ('export const Form = () => <form action={() => { "use server"; }} />;', False),
        ('import { cookies } from "next/headers";\nexport default () => <p>{cookies()}</p>;', False),
        ("export const add = (one, other) => one + other;", False),
    ],
)
def test_only_markup_without_server_code_or_raw_html_is_a_pure_view(scope_of, code, is_pure):
    assert is_pure_view(scope_of(f"//- view.tsx\n{code}\n").target) == is_pure
