"""Which documents hold code."""

from crossguard.resolver.paths import SOURCE_SUFFIXES

SUFFIXES = {
    "typescript": ".ts",
    "typescriptreact": ".tsx",
    "javascript": ".js",
    "javascriptreact": ".jsx",
    "vue": ".vue",
    "svelte": ".svelte",
    "astro": ".astro",
}
"""By the editor's name for the language."""


def is_code(path: str, language: str = "") -> bool:
    """The editor may know better than the name does, as with `bin/www`."""
    return language in SUFFIXES or path.endswith(SOURCE_SUFFIXES)
