"""What the tables of this folder share."""

import textwrap

import pytest

EXPRESS = """\
import express from "express";
import jwt from "jsonwebtoken";
import { PrismaClient } from "@prisma/client";
const app = express();
const prisma = new PrismaClient();
"""
SIGNED_IN = """\
function signedIn(req, res, next) {
  try { req.user = jwt.verify(req.headers.authorization, process.env.KEY); }
  catch { return res.sendStatus(401); }
  next();
}
"""
STAFF = """\
function staff(req, res, next) {
  if (req.user.role !== "admin") return res.sendStatus(403);
  next();
}
"""


def table(columns, cases):
    """Parametrises a test by a dictionary from a case's name to its values."""
    return pytest.mark.parametrize(columns, cases.values(), ids=list(cases))


def express(code):
    """With the guards that it names. One that is not used would be presumed to be a handler."""
    guards = [text for name, text in (("signedIn", SIGNED_IN), ("staff", STAFF)) if name in code]
    return "".join([EXPRESS, *guards, textwrap.dedent(code)])


def replaced(text, old, new):
    assert text.count(old) == 1
    return text.replace(old, new)


def outline(row):
    """`POST /notes guarded signedIn staff`: the title, the access, and the guards in order."""
    return " ".join([row.title, row.access, *dict.fromkeys(guard.symbol for guard in row.guards)])


def handler(body):
    """An open route in which `x` is the caller's."""
    return f"""\
import express from "express";
import cp from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import _ from "lodash";
import Zip from "adm-zip";
import mongoose from "mongoose";
import {{ createClient }} from "@supabase/supabase-js";
import {{ Pool }} from "pg";
import {{ z }} from "zod";
const db = new Pool(), User = mongoose.model("User"), supabase = createClient("", "");
express().post("/a", async (req, res) => {{
  let x = req.body.x;
  {body};
}});
"""
