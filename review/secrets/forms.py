"""The secrets that text alone gives away: by their form, or by what stands before them."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from crossguard.resolver.source import Span
from crossguard.review.secrets.names import is_named_as_secret

_DETECTORS = (
    "artifactory.ArtifactoryDetector",
    "aws.AWSKeyDetector",
    "azure_storage_key.AzureStorageKeyDetector",
    "discord.DiscordBotTokenDetector",
    "github_token.GitHubTokenDetector",
    "gitlab_token.GitLabTokenDetector",
    "jwt.JwtTokenDetector",
    "mailchimp.MailchimpDetector",
    "openai.OpenAIDetector",
    "pypi_token.PypiTokenDetector",
    "sendgrid.SendGridDetector",
    "slack.SlackDetector",
    "square_oauth.SquareOAuthDetector",
    "stripe.StripeDetector",
    "telegram_token.TelegramBotTokenDetector",
    "twilio.TwilioKeyDetector",
)
"""Those of detect-secrets that know a key by itself."""
_LONG_WORD = re.compile(rb"(?<![\w+/=.:-])[\w+/=.:-]{20,}")
_UNLIKE_CODE = re.compile(r"\d|[A-Za-z]{20}")
_LONGEST_SEARCH = 500
"""Some of the library's patterns take quadratic time."""
_FURTHER_FORMS = re.compile(
    rb"""(?<![\w-])(?:
        (?:github_pat|npm|hf|whsec|shp(?:at|ss)|[sr]k_test)_[A-Za-z0-9][\w+/=]{15,}
      | (?:sk|xoxe|xapp|GOCSPX)-(?=[\w-]{0,99}\d)[\w-]{16,}
      | AIza[\w-]{35}
    )""",
    re.VERBOSE,
)
_BY_PLACE = tuple(
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        rb"""PRIVATE\ KEY(?:\ BLOCK)?-----((?:[\w+/=\s\\"'`,:]|-(?!-))*)-----END""",
        # In `http://host:3000/@me`, what follows the colon is a port and a path.
        rb"""(?:(?<!http)(?<!https)://[^\s:/"'`]{0,99}:|://[^\s:/"'`]{0,99}:(?!\d{1,5}/))
             ((?:(?!\$\{)[^\s"'`]){1,200})@""",
        rb"""\b(?:Bearer|Basic)\ ((?=[\w.+/=-]{0,99}[\d=])[\w.+/=-]{12,})""",
        rb"""(?i)(?:[?&;]|(?<![\w.])(?-i:[A-Z_]{1,40}))(?:password|pwd|secret|token|api_?key|sig)=([\w%.+/=-]{6,})""",
        rb"""(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})""",
        rb"""(?:createHmac|jwt\.sign|jwt\.verify)\((?:[^,(){}]|\{[^{}]{0,300}\}){1,99},\s*["']([^"'\n]+)["']""",
    )
)
_ASSIGNMENT = re.compile(
    rb"""(?<![\w$-])(?<!typeof\ ) (?P<name>[\w$-]{2,80}+)
        (?:["']\]?|!)? (?!\ :) \s{0,40} (?::\s?string\s?)? (?:[:=]|[=!]==?|\|\||\?\?) \s{0,40}
        (?=(?P<quote>["'`]) (?!["'`]|\ ?\+\ ) (?P<value>(?:(?!(?P=quote)|\$\{)[^\n]){4,4000}) (?P=quote))""",
    re.VERBOSE,
)
"""For where there is no syntax tree: notes, comments, broken code, and code inside a string."""
_LONG_LITERAL = re.compile(rb"""["'`]([\w+/=-]{24,})(?=["'`])""")
_CHANGE_OF_KIND = re.compile(rb"(?=[0-9][A-Za-z]|[A-Za-z][0-9]|[a-z][A-Z]{2})")


def secrets_in_text(data: bytes) -> Iterator[Span]:
    for word in _LONG_WORD.finditer(data):
        head = word[0][:_LONGEST_SEARCH].decode()
        if _UNLIKE_CODE.search(head) and (known := _known_forms().search(head)):
            yield word.start() + known.start(), word.end()
    yield from (match.span() for match in _FURTHER_FORMS.finditer(data))
    yield from (match.span(1) for pattern in _BY_PLACE for match in pattern.finditer(data))
    yield from (match.span(1) for match in _LONG_LITERAL.finditer(data) if _looks_random(match[1]))
    for match in _ASSIGNMENT.finditer(data):
        if is_named_as_secret(match["value"].decode("utf-8", "replace"), match["name"].decode()):
            yield match.span("value")


@cache
def _known_forms() -> re.Pattern[str]:
    """Imported late, as the library loads an HTTP client with it. That is never used."""
    forms = []
    for name in _DETECTORS:
        module, _, detector = name.partition(".")
        forms.append(getattr(import_module(f"detect_secrets.plugins.{module}"), detector).denylist)
    choices = "|".join(f"(?:{form.pattern})" for denylist in forms for form in denylist)
    return re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=/bot))(?:{choices})")


def _looks_random(word: bytes) -> bool:
    """Names and paths seldom change between digits and letters; keys do at every few characters."""
    return len(_CHANGE_OF_KIND.findall(word)) * 6 >= len(word)
