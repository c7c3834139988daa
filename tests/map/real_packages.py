"""Holds the library rows against real packages. It needs npm, so only `make test-libraries` runs it."""

import json
import subprocess

import pytest

from crossguard.review.libraries.catalogue import built_in

PACKAGES = """
    express@5.3.0 fs-extra@11.3.0 express-validator@7.3.2 fastify@5.12.10 hono@4.13.28 jsonwebtoken@9.0.3
    knex@3.3.0 koa@3.3.0 @koa/router@15.7.0 lodash@4.18.1 mongoose@9.13.7 sequelize@6.37.8 validator@13.15.35
"""

# Real objects of each type.
OBJECTS = {
    "Express": 'require("express")',
    "ExpressRouter": 'require("express")(), require("express").Router()',
    "ExpressResponse": 'require("express").response',
    "ExpressValidator": 'require("express-validator")',
    "ValidationChain": 'require("express-validator").body()',
    "Fastify": 'require("fastify")',
    "FastifyApp": 'require("fastify")()',
    "FastifyReply": 'new (require("fastify/lib/reply"))({}, {})',
    "HonoApp": 'new (require("hono").Hono)()',
    "HonoContext": 'new (require("hono").Context)(new Request("http://localhost"))',
    "HonoRequest": 'new (require("hono").Context)(new Request("http://localhost")).req',
    "HonoCookie": 'require("hono/cookie")',
    "KoaRouter": 'new (require("koa"))(), new (require("@koa/router").Router)()',
    "KoaContext": 'new (require("koa"))().createContext({ headers: {} }, {})',
    "Jwt": 'require("jsonwebtoken")',
    "Knex": 'require("knex")({ client: "pg" })',
    "Sequelize": 'require("sequelize")',
    "SequelizeModel": 'require("sequelize").Model',
    "Mongoose": 'require("mongoose")',
    "MongooseModel": 'require("mongoose").Model',
    "Collection": 'require("mongoose").Model, require("mongoose").mongo.Collection.prototype',
    "Lodash": 'require("lodash")',
    "Validator": 'require("validator")',
    "Fs": 'require("fs-extra")',
    "Path": 'require("path")',
    "ChildProcess": 'require("child_process")',
    "Crypto": 'require("crypto")',
    "Vm": 'require("vm")',
}

# What those objects lack, and why the row is right all the same.
ELSEWHERE = {
    # Type declarations.
    "Express": "IRouter Express Application Request Response App",  # `App` is tinyhttp's.
    "Fastify": "FastifyInstance FastifyRequest FastifyReply",
    # Set at run time, or by a plugin.
    "ExpressResponse": "locals req sendfile",  # `sendfile` is Express 4's.
    "FastifyApp": "auth jwt",
    "FastifyReply": "unauthorized forbidden notFound badRequest setCookie clearCookie",
    "HonoApp": "openapi doc",
    "KoaContext": "params isAuthenticated file files",
    "SequelizeModel": "sequelize",
    "Mongoose": "collection",  # Of a connection.
    # Earlier versions, and restify, express-ws, jwt-simple and Meteor.
    "ExpressRouter": "del pre ws",
    "Jwt": "encode",
    "Fs": "readFileAsync readdirAsync writeFileAsync",  # Bluebird's `promisifyAll` adds them.
    "MongooseModel": "findByIdAndRemove",
    "Collection": "insert update remove findOneAndRemove findOneAsync insertAsync updateAsync removeAsync",
}

FIND_MISSING = """
const has = (object, [name, ...rest]) =>
  name in Object(object) && (!rest.length || has(object[name], rest));
const objects = [%s];
console.log(JSON.stringify(%s.filter((path) => !objects.some((object) => has(object, path)))));
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    options = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--prefix", str(folder)]
    subprocess.run(["npm", "install", *options, *PACKAGES.split()], check=True)
    return folder


@pytest.mark.parametrize("name", OBJECTS)
def test_each_row_names_a_real_member(installed, name):
    paths = [path for path in built_in().types[name] if path and not {"*", "**"} & set(path)]
    assert paths
    script = FIND_MISSING % (OBJECTS[name], json.dumps(paths))
    output = subprocess.check_output(["node", "--eval", script], cwd=installed)
    assert {".".join(path) for path in json.loads(output)} == set(ELSEWHERE.get(name, "").split())
