"""The bounds on what one file or one chain of imports may cost. Each lies far above real use."""

FILE_BYTES = 2_000_000
LOCK_FILE_BYTES = 50_000_000
YAML_BYTES = 200_000

PARSE_SECONDS = 2
"""Processor time, so that a busy machine does not make a file unreadable."""

FACT_SECONDS = 20
"""Processor time for turning one syntax tree into facts."""

WORKER_BYTES = 1_000_000_000
BARREL_DEPTH = 100
CONFIG_DEPTH = 32
"""Of `extends` and `references`, and of the brackets within one config."""

LINK_HOPS = 40
FOLDER_DEPTH = 100

PARSED_BYTES = 4_000_000
"""How much source text has its body facts kept in memory."""
