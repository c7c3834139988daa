"""What the checks say about each hazard."""

from dataclasses import dataclass

from crossguard.review.findings import DefectClass, Severity
from crossguard.review.libraries.rows import Hazard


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
    Hazard.MAIL: Wording(
        DefectClass.XSS,
        79,
        Severity.MEDIUM,
        "the HTML of an e-mail",
        "have this service send their own markup and links under its name",
        "Escape the value before it goes into the message.",
    ),
    Hazard.FILTER: Wording(
        DefectClass.NOSQLI,
        943,
        Severity.HIGH,
        "a filter expression",
        "add conditions of their own, and so read rows that the filter should hide",
        "Use one filter call for each value, or refuse commas, dots and brackets in it.",
    ),
    Hazard.NOSQL: Wording(
        DefectClass.NOSQLI,
        943,
        Severity.HIGH,
        "a database filter",
        "send operators or code in place of a value, and so match documents that they should not",
        "Make the value a string first, or compare with { $eq: value }. Keep it out of $where.",
    ),
    Hazard.PROGRAM: Wording(
        DefectClass.COMMAND,
        78,
        Severity.CRITICAL,
        "the name of a program",
        "start any program on the server",
        "Pick the program from a fixed list.",
    ),
    Hazard.OPTION: Wording(
        DefectClass.COMMAND,
        88,
        Severity.MEDIUM,
        "an argument of a program",
        "start it with a dash, and so give the program an option that writes a file or runs a command",
        "Put -- before the value, or refuse one that starts with a dash.",
    ),
    Hazard.MEDIA_TYPE: Wording(
        DefectClass.XSS,
        79,
        Severity.MEDIUM,
        "the media type of a response",
        "have a file served as HTML or SVG, whose scripts then run as this site",
        "Serve only types on a list, or send Content-Disposition: attachment.",
    ),
    Hazard.TEMPLATE: Wording(
        DefectClass.TEMPLATE,
        1336,
        Severity.CRITICAL,
        "the source of a template",
        "write template code of their own, which runs on the server",
        "Keep the template fixed, and pass the value to it as data.",
    ),
    Hazard.DESERIALIZATION: Wording(
        DefectClass.DESERIALIZATION,
        502,
        Severity.CRITICAL,
        "a deserialiser that revives code",
        "run JavaScript of their own on the server",
        "Read the value with JSON.parse.",
    ),
    Hazard.POLLUTION: Wording(
        DefectClass.POLLUTION,
        1321,
        Severity.HIGH,
        "the keys of a nested assignment",
        "name __proto__, and so add properties to every object",
        "Refuse the keys __proto__, constructor and prototype, or use a Map.",
    ),
    Hazard.BACKTRACKING: Wording(
        DefectClass.REDOS,
        1333,
        Severity.MEDIUM,
        "a pattern with nested repeats",
        "send a short text that almost matches, and so keep the server busy for minutes",
        "Write the pattern so that a text matches it in one way only.",
    ),
    Hazard.UPLOAD: Wording(
        DefectClass.XSS,
        434,
        Severity.MEDIUM,
        "the extension of a stored upload",
        "store a page or an SVG, whose scripts run as this site if that folder is served",
        "Take the extension from a list of allowed types.",
    ),
    Hazard.REGEX: Wording(
        DefectClass.REDOS,
        1333,
        Severity.MEDIUM,
        "a regular expression",
        "send a pattern that keeps the server busy for minutes",
        "Escape the value, or search for it as plain text.",
    ),
}

SCREENED_WORDING = Wording(
    DefectClass.SSRF,
    918,
    Severity.HIGH,
    "a request that follows redirects",
    "name a host of their own that passes the test and then redirects the server to an internal address",
    "Turn redirects off and test each new location, or test the address in the agent that connects.",
)
