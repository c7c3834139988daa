"""What can go wrong with untrusted data, and what is known of it on its way."""

from enum import Enum, auto

from crossguard.resolver.linking.values import Gap


class Hazard(Enum):
    """As a mark on data, it says that the data is safe from this."""

    SQL = auto()
    SHELL = auto()
    CODE = auto()
    PATH = auto()
    REQUEST = auto()
    HTML = auto()
    REDIRECT = auto()

    __hash__ = object.__hash__  # Enum's own is written in Python, and marks are hashed all the time.


class Trait(Enum):
    COMPOSED = auto()
    """It was put into a longer text."""
    IN_SQL = auto()
    IN_MARKUP = auto()
    PERCENT_ENCODED = auto()
    """Safe, unless it is put between apostrophes, which the encoding leaves as they are."""
    NORMALISED = auto()
    """It is a path with each `..` worked in, so that its start says where it leads."""
    HOST = auto()
    """It is the host of a URL, so whoever tests it is choosing where requests may go."""
    SEGMENT = auto()
    """It is a parameter in the route's path, so it does not start with a slash."""
    SCREENED = auto()
    """It is a URL whose host was tested, which says nothing of where a redirect leads."""
    VETTED = auto()
    """It passed a test of which the checks cannot tell what it lets through."""
    BLURRED = auto()
    """It lay in an object too large for its fields to be told apart, so it may be another field."""
    ROW = auto()
    """It does not come from the caller, but from a row that the caller's value selected."""

    __hash__ = object.__hash__


Mark = Hazard | Trait | Gap
"""A `Gap` says that the data went through code that could not be read."""

Marks = frozenset[Mark]

NO_MARKS: Marks = frozenset()
HARMLESS: Marks = frozenset(Hazard)
FIXED_HOST: Marks = frozenset({Hazard.REQUEST, Hazard.REDIRECT})
BLURRED: Marks = frozenset({Trait.BLURRED})
VETTED: Marks = frozenset({Trait.VETTED})
