"""The APIs that untrusted data must not reach."""

from dataclasses import dataclass

from crossguard.resolver.body import ELEMENT
from crossguard.review.checks.catalogue.lookup import GLOBAL, ITSELF, Table
from crossguard.review.checks.marks import Hazard, Trait


@dataclass(frozen=True)
class Sink:
    hazard: Hazard
    arguments: tuple[int, ...] = (0,)
    fields: tuple[str, ...] = ()
    """Where the text is if the argument is an object."""
    needs: Trait | None = None
    """For an API that is dangerous only when it is given a text that was put together."""
    needs_shell: bool = False
    """For an API that is dangerous only with the option `shell`, or if the program is one."""
    follows_redirects: bool = False


_SQL = Sink(Hazard.SQL, fields=("text", "sql", "query"))
_SQL_FRAGMENT = Sink(Hazard.SQL, fields=("text", "sql", "query"), needs=Trait.IN_SQL)
_SHELL = Sink(Hazard.SHELL)
_PROGRAM = Sink(Hazard.SHELL, (0, 1), (ELEMENT,), needs_shell=True)
_FILE = Sink(Hazard.PATH)
_TWO_FILES = Sink(Hazard.PATH, (0, 1))
_URL_FIELDS = ("url", "baseURL", "uri", "host", "hostname")
_URL = Sink(Hazard.REQUEST, fields=_URL_FIELDS, follows_redirects=True)
_REDIRECT = Sink(Hazard.REDIRECT)
_MARKUP = Sink(Hazard.HTML, needs=Trait.IN_MARKUP)
_VERBS = "get post put patch delete head request"

MAIL = Sink(Hazard.HTML, fields=("html", "htmlContent", "HtmlBody"), needs=Trait.IN_MARKUP)

SHELLS = frozenset({"sh", "bash", "zsh", "cmd", "cmd.exe", "powershell", "pwsh"})

NO_REDIRECTS = {"redirect": ("manual", "error"), "maxRedirects": ("0",), "followRedirect": ("false",)}
"""The options, with their values, that keep a request from following redirects."""
AGENT_OPTIONS = frozenset({"agent", "dispatcher", "httpAgent", "httpsAgent", "beforeRedirect"})


def _also_sync(names: str) -> str:
    return " ".join(f"{name} {name}Sync" for name in names.split())


SINKS = Table(
    {
        "@prisma/client .prisma/client": {"$queryRawUnsafe $executeRawUnsafe Prisma.raw raw": _SQL},
        "drizzle-orm": {"sql.raw": _SQL, "execute run all": _SQL_FRAGMENT},
        "kysely": {"sql.raw CompiledQuery.raw": _SQL},
        "knex": {"raw whereRaw orWhereRaw andWhereRaw havingRaw orderByRaw groupByRaw joinRaw fromRaw": _SQL},
        "sequelize sequelize-typescript": {"query literal": _SQL},
        "typeorm": {
            "query orderBy addOrderBy groupBy addGroupBy": _SQL,
            "where andWhere orWhere having addSelect": Sink(Hazard.SQL, needs=Trait.COMPOSED),
        },
        "pg mysql mysql2 mariadb mssql @neondatabase/serverless @vercel/postgres": {"query execute": _SQL},
        "postgres": {"unsafe": _SQL},
        "sqlite3 better-sqlite3 sqlite bun:sqlite": {
            "prepare exec query": _SQL,
            "run all get each": _SQL_FRAGMENT,
        },
        "@clickhouse": {"query command exec": _SQL},
        "child_process": {
            "exec execSync": _SHELL,
            _also_sync("spawn execFile"): _PROGRAM,
        },
        "shelljs": {"exec": _SHELL},
        "execa": {"execaCommand execaCommandSync command": _SHELL, "execa execaSync": _PROGRAM},
        "vm": {"runInNewContext runInThisContext runInContext Script compileFunction": Sink(Hazard.CODE)},
        "fs fs-extra graceful-fs": {
            _also_sync("readFile writeFile appendFile unlink rm rmdir mkdir readdir open"): _FILE,
            _also_sync("remove outputFile readJson writeJson emptyDir"): _FILE,
            "createReadStream createWriteStream": _FILE,
            _also_sync("rename copyFile cp copy move symlink"): _TWO_FILES,
        },
        "axios got ky superagent needle request": {f"{ITSELF} create {_VERBS}": _URL},
        "http https": {"get request": Sink(Hazard.REQUEST, fields=_URL_FIELDS)},
        "node-fetch cross-fetch undici ofetch": {f"{ITSELF} fetch request ofetch $fetch": _URL},
        "@nestjs/axios": {_VERBS: _URL},
        "puppeteer puppeteer-core playwright playwright-core": {"goto": _URL},
        "next/navigation": {"redirect permanentRedirect": _REDIRECT},
        "next/server": {
            "NextResponse.redirect": _REDIRECT,
            "NextResponse.rewrite": _URL,
            "NextResponse": _MARKUP,
        },
        "@remix-run react-router": {"redirect redirectDocument": _REDIRECT},
        "@sveltejs/kit": {"redirect": Sink(Hazard.REDIRECT, (1,))},
        "nodemailer resend @sendgrid/mail postmark": {"sendMail send sendEmail": MAIL},
        GLOBAL: {
            "eval": Sink(Hazard.CODE),
            "Function": Sink(Hazard.CODE, (0, 1, 2)),
            "fetch": _URL,
            "Response": _MARKUP,
            "Response.redirect": _REDIRECT,
            "Bun.file Bun.write Deno.readFile Deno.readTextFile": _FILE,
        },
    }
)

UNTYPED_SINKS = {
    **dict.fromkeys(("$queryRawUnsafe", "$executeRawUnsafe", "whereRaw", "orderByRaw", "havingRaw"), _SQL),
    **dict.fromkeys(("Prisma.raw", "sql.raw", "knex.raw"), _SQL),
    **dict.fromkeys(("query", "execute", "exec", "raw", "unsafe", "prepare", "run", "all"), _SQL_FRAGMENT),
}
"""By name alone, for a client whose origin the code does not show: `ctx.db.query(...)`."""

RESPONSE_SINKS = {
    "redirect": Sink(Hazard.REDIRECT, (0, 1)),
    "html": Sink(Hazard.HTML),
    **dict.fromkeys(("send", "end", "write", "body"), _MARKUP),
}
"""The methods and fields that all the frameworks' responses share."""

EXPRESS_SINKS = {
    **RESPONSE_SINKS,
    "send": Sink(Hazard.HTML, needs=Trait.COMPOSED),
    "location": _REDIRECT,
    **dict.fromkeys(("sendFile", "download"), _FILE),
}
"""Express labels any string as HTML."""
