"""The APIs that sign and verify."""

from dataclasses import dataclass

from crossguard.review.checks.catalogue.lookup import ITSELF, Table


@dataclass(frozen=True)
class Key:
    """Where a call takes its secret."""

    argument: int
    field: str | None = None


SIGNERS = Table(
    {
        "jsonwebtoken hono/jwt": {"sign verify": Key(1), "jwt": Key(0, "secret")},
        "jose": {"sign encrypt": Key(0), "jwtVerify jwtDecrypt": Key(1)},
        "crypto": {"createHmac createCipheriv": Key(1)},
        "express-session cookie-session express-jwt koa-jwt": {f"{ITSELF} expressjwt": Key(0, "secret")},
        "cookie-parser": {ITSELF: Key(0)},
        "@nestjs/jwt": {"register": Key(0, "secret"), "sign signAsync verify verifyAsync": Key(1, "secret")},
        "next-auth better-auth": {f"{ITSELF} betterAuth": Key(0, "secret")},
        "passport-jwt": {"Strategy": Key(0, "secretOrKey")},
    }
)

ASYNC_CHECKS: Table[bool] = Table(
    {
        "bcrypt bcryptjs": {"compare": True},
        "argon2 @node-rs/argon2": {"verify": True},
        "jose": {"jwtVerify": True},
    }
)
"""Tests that answer with a promise."""
