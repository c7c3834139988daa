"""Every bound on the analysis. Work is counted, not timed, so a slow machine finds the same."""

CALL_DEPTH = 48
"""A call below this is not entered. If it was given untrusted data, the file is degraded."""

ROUTE_BYTES = 600_000
"""The code that one step of a route may run, counting a function each time. Past it, as for `CALL_DEPTH`."""

MIDDLEWARE_BYTES = 150_000
"""The same for a step before the handler, which is run again for each route behind it."""

LABEL_BYTES = 25
"""What it costs to hand one piece of data to a function."""

THRIFT_BYTES = (25_000, 70_000)
"""Past the first, a step of a route enters only calls that are given something of the request or the caller.

Past the second, only those that are given untrusted data which they have not had before.
"""

START_UP_THRIFT_BYTES = 100_000
"""Past this, start-up code enters only calls that are given a router or lie in a file of routes."""

SMALL_BYTES = 350
"""A function of this size is entered whatever it is given. It may be what hands out the database."""

FIELD_BYTES = 20
"""What making an instance costs, for each member of its class."""

JOIN_BYTES = 4
"""What it costs to join one value where two ways meet."""

WIDE_BYTES = 150_000
"""Past this, a value with more than `ALTERNATIVES` is no longer looked into."""

CHECK_BYTES = 2_500
"""A call that runs more than this is work of its own, not just a check that somebody forgot to use."""

PLAIN_DEPTH = 3
"""How many calls deep a route goes with nothing to follow, while it does not know the caller."""

START_UP_BYTES = 3_000_000
"""The same for the top level of one module, or one of its declarations."""

REPEATED_BYTES = 500
"""A loop or a recursive function that is smaller than this is run twice, and a larger one once."""

PLAIN_RUNS = 4
"""How often one route runs a function that is given nothing to follow."""

ALTERNATIVES = 12
"""Past this, the constants and texts that a value may be become one unknown that holds all their data."""

OBJECTS = 200
"""The functions and shared objects that a value may be. Past it, the rest become an unknown too."""

UNROLLED = 200
"""The elements of a known array that a loop takes one by one. A longer one is taken as a whole."""

UNROLLED_IN_ROUTE = 6
"""The same within a route, for elements that are not constants."""

CONTENT_DEPTH = 6
"""How deep an object is searched for the data in it."""

KEY_DEPTH = 8
"""Data that lies deeper in a request is not told apart from what holds it."""

LABELS = 48
"""Past this, the pieces of data in one value are not all told apart, which lowers their findings."""

TESTED_LABELS = 6
"""A test of a value that holds more pieces of stored data than this is not taken for a guard."""

PARTIAL_TESTS = 12
"""No more tests of the caller that hold on only some ways are kept."""

TEXT_LENGTH = 4_000
"""The middle of a longer text counts as unknown."""

LEAD_LENGTH = 160
"""How much of the text before a spliced value is kept, to tell which quotes or tag it stands in."""

PATTERN_LENGTH = 1_000
"""What a longer regular expression proves is not known."""

TYPE_DEPTH = 12
"""Of aliases, base classes and prototypes."""

IMPORTER_LEVELS = 5
"""How far above a router the code that mounts it is looked for. Past it, its routes' access is unknown."""

NAMESAKES = 4
"""A method that more files define is not looked up by its name alone."""

MENTIONS = 60
"""Nor is one that more files mention."""

MOUNT_DEPTH = 24
