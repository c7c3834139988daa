"""What the checks say about each hazard."""

from dataclasses import dataclass

from crossguard.review.checks.marks import Hazard
from crossguard.review.findings import DefectClass, Severity


@dataclass(frozen=True)
class Wording:
    defect_class: DefectClass
    cwe: int
    severity: Severity
    sink: str
    """Completes "Request data reaches ..."."""
    consequence: str
    """Completes "... can"."""
    remedy: str


WORDINGS = {
    Hazard.SQL: Wording(
        DefectClass.SQLI,
        89,
        Severity.CRITICAL,
        "raw SQL",
        "rewrite the query, and so read or change any data that the database account can",
        "Pass the value as a bound parameter. If it names a column or a direction, pick it from a list.",
    ),
    Hazard.SHELL: Wording(
        DefectClass.COMMAND,
        78,
        Severity.CRITICAL,
        "a shell command",
        "run commands of their own on the server",
        "Run the program without a shell, with its arguments in an array: execFile(program, [value]).",
    ),
    Hazard.CODE: Wording(
        DefectClass.COMMAND,
        94,
        Severity.CRITICAL,
        "code that is evaluated",
        "run JavaScript of their own on the server",
        "Parse the value as data instead of evaluating it.",
    ),
    Hazard.PATH: Wording(
        DefectClass.PATH,
        22,
        Severity.HIGH,
        "a file path",
        "use ../ to reach files outside the intended folder",
        "Resolve the path and refuse it unless it starts with the intended folder, or keep only its name.",
    ),
    Hazard.REQUEST: Wording(
        DefectClass.SSRF,
        918,
        Severity.HIGH,
        "the host of an outbound request",
        "make the server call addresses of their choice, internal ones among them",
        "Fix the host, or hold it against a list of allowed hosts before the request.",
    ),
    Hazard.HTML: Wording(
        DefectClass.XSS,
        79,
        Severity.HIGH,
        "an HTML response",
        "put markup and scripts of their own into the page",
        "Escape the value for the place where it stands in the HTML.",
    ),
    Hazard.REDIRECT: Wording(
        DefectClass.REDIRECT,
        601,
        Severity.MEDIUM,
        "a redirect",
        "make a link to this site lead visitors to any other",
        "Redirect only to paths of this site, or to hosts on a list.",
    ),
}

MAIL_WORDING = Wording(
    DefectClass.XSS,
    79,
    Severity.MEDIUM,
    "the HTML of an e-mail",
    "have this service send their own markup and links under its name",
    "Escape the value before it goes into the message.",
)

SCREENED_WORDING = Wording(
    DefectClass.SSRF,
    918,
    Severity.HIGH,
    "a request that follows redirects",
    "name a host of their own that passes the test and then redirects the server to an internal address",
    "Turn redirects off and test each new location, or test the address in the agent that connects.",
)
