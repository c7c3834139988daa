"""A fixture says what its scope must hold: `// +` ends a line that is shown, and `// -` one that is not."""

import json

from crossguard.server.scope_tree import scope_tree
from tests.fixture import split_files

_PACKAGES = """
    express fastify fastify-plugin hono koa @koa/router @trpc/server next next-auth @sveltejs/kit
    @nestjs/common @nestjs/core @nestjs/passport class-validator zod drizzle-orm @prisma/client pg react
    helmet tsyringe binder typeorm passport passport-jwt passport-local jsonwebtoken bullmq
"""
PACKAGE = json.dumps({"dependencies": dict.fromkeys(_PACKAGES.split(), "*")})


def assert_marks_hold(scope, fixture):
    marked = [
        (line.endswith("// +"), scope.shows(path, number), f"{path}:{number}: {line.strip()}")
        for path, text in split_files(fixture).items()
        for number, line in enumerate(text.split("\n"), 1)
        if line.endswith(("// +", "// -"))
    ]
    assert marked, "the fixture marks no line"
    wrong = [place for is_wanted, is_shown, place in marked if is_wanted != is_shown]
    assert not wrong, "\n".join([*wrong, scope_tree(scope)])


def unseen_in(scope):
    return [(item.symbol, item.reason, item.direct) for item in scope.unseen]
