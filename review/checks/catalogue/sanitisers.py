"""What library functions make of untrusted data. One that is not listed is taken to return none of it."""

from crossguard.review.checks.catalogue.lookup import ANYTHING, GLOBAL, ITSELF, Table
from crossguard.review.checks.marks import FIXED_HOST, HARMLESS, NO_MARKS, Hazard, Marks, Trait

_HTML: Marks = frozenset({Hazard.HTML})
_SQL: Marks = frozenset({Hazard.SQL})
_PATH: Marks = frozenset({Hazard.PATH})

COPIERS: Table[bool] = Table(
    {
        GLOBAL: {
            "String JSON.parse structuredClone URLSearchParams Object.assign Object.freeze": True,
            "Array.from Promise.resolve Promise.all Set": True,
        },
        "lodash lodash-es": {"cloneDeep merge pick omit uniq compact castArray trim": True},
        "qs querystring superjson": {"parse": True},
    }
)
"""These return their arguments, in the same shape."""

TRANSFORMS: Table[Marks] = Table(
    {
        GLOBAL: {
            "Number parseInt parseFloat BigInt Date Number.parseInt Number.parseFloat": HARMLESS,
            "Math.floor Math.ceil Math.round Math.min Math.max Math.abs Math.trunc": HARMLESS,
            "encodeURIComponent": HARMLESS | {Trait.PERCENT_ENCODED},
            "encodeURI": _HTML | {Trait.PERCENT_ENCODED},
            "JSON.stringify": FIXED_HOST | {Hazard.CODE},
            "atob Buffer.from String.raw": NO_MARKS,
        },
        "path": {
            "join resolve normalize relative": frozenset({Trait.NORMALISED}),
            "dirname format": NO_MARKS,
            "basename extname": _PATH | FIXED_HOST,
        },
        "util": {"format": frozenset({Trait.COMPOSED})},
        "dedent ts-dedent": {f"{ITSELF} dedent": NO_MARKS},
        "escape-html xss sanitize-html dompurify isomorphic-dompurify": {ANYTHING: _HTML},
        "he html-entities html-escaper lodash lodash-es validator": {"encode escape": _HTML},
        "sqlstring mysql mysql2 sequelize pg": {"escape escapeId escapeLiteral escapeIdentifier": _SQL},
        "shell-quote shell-escape shescape": {ANYTHING: frozenset({Hazard.SHELL})},
        "sanitize-filename filenamify": {ANYTHING: _PATH | FIXED_HOST},
    }
)
"""These return their arguments as one text, which gains these marks."""

VALIDATORS: Table[Marks] = Table(
    {
        GLOBAL: {"Number.isInteger Number.isSafeInteger Number.isFinite isFinite": HARMLESS},
        "uuid": {"validate": HARMLESS},
        "validator class-validator": {
            "isUUID isInt isNumeric isAlpha isAlphanumeric isHexadecimal isMongoId": HARMLESS,
            "isIn isEnum isSlug": HARMLESS,
            "isURL isEmail isEmpty isLength isString": NO_MARKS,
        },
        "net": {"isIP isIPv4 isIPv6": HARMLESS - FIXED_HOST},
        "path-is-inside is-path-inside": {ANYTHING: _PATH},
        "fs fs-extra path lodash lodash-es": {ANYTHING: NO_MARKS},
    }
)
"""What a true result proves. A package's test that is not listed leaves the data `VETTED`."""

NEVER_RETURN: Table[bool] = Table(
    {
        GLOBAL: {"process.exit": True},
        "next/navigation": {"notFound redirect permanentRedirect forbidden unauthorized": True},
        "@sveltejs/kit": {"error redirect": True},
    }
)

SCHEMA_PACKAGES = (
    "zod",
    "valibot",
    "yup",
    "joi",
    "@hapi/joi",
    "@sinclair/typebox",
    "@hono/zod-openapi",
    "elysia",
)

NARROW_SCHEMAS = frozenset(
    {
        "number",
        "int",
        "integer",
        "bigint",
        "boolean",
        "date",
        "datetime",
        "null",
        "undefined",
        "void",
        "never",
    }
    | {"enum", "nativeenum", "literal", "picklist", "oneof", "valid", "unionenum", "numeric"}
    | {"uuid", "uuidv4", "uuidv7", "guid", "cuid", "cuid2", "ulid", "nanoid", "hex", "alphanum"}
)
"""Builders and refinements, in lower case, that admit no dangerous text."""

NARROW_DECORATORS = frozenset(
    {"IsUUID", "IsInt", "IsNumber", "IsNumberString", "IsBoolean", "IsEnum", "IsIn", "IsDate", "IsDateString"}
    | {
        "IsAlpha",
        "IsAlphanumeric",
        "IsMongoId",
        "IsHexColor",
        "IsISO8601",
        "IsPositive",
        "Equals",
        "Min",
        "Max",
    }
    | {"ParseUUIDPipe", "ParseIntPipe", "ParseFloatPipe", "ParseBoolPipe", "ParseEnumPipe"}
)
"""Those of class-validator, and NestJS's pipes."""
