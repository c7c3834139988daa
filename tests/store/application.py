"""A small application in several frameworks, and the means to compare its kept map with a fresh one."""

from crossguard.resolver.workspace import Workspace
from crossguard.review.engine import Engine
from crossguard.review.libraries.catalogue import built_in

APPLICATION = """
//- package.json
{"name": "shop", "dependencies": {"express": "5", "next": "15", "@nestjs/core": "11", "@trpc/server": "11"}}
//- tsconfig.json
{"compilerOptions": {"baseUrl": ".", "paths": {"@lib/*": ["lib/*"]}}}
//- server.ts
import express from "express";
import { orders } from "./routes/orders";
import refunds from "./routes/refunds";
import { mountTools } from "./routes/tools";
import { authenticate, logged } from "@lib/auth";
import { plugins } from "@lib/plugins";
const app = express();
plugins.render = (text) => `<b>${text}</b>`;
app.use(logged);
app.get("/health", (req, res) => {
  res.send(plugins.render(req.query.name));
});
mountTools(app);
app.use(authenticate);
app.use("/orders", orders);
app.use("/refunds", refunds);
app.listen(3000);
//- routes/orders.ts
import { Router } from "express";
import { findOrder, listOrders } from "@lib/index";
import { requireRole, wrap } from "@lib/auth";
export const orders = Router();
orders.get("/:id", wrap(async (req, res) => {
  res.json(await findOrder(req.params.id));
}));
orders.get("/", requireRole("admin"), async (req, res) => {
  res.json(await listOrders(req.query.sort));
});
//- routes/refunds.js
const refunds = require("express").Router();
const { run } = require("../lib/shell");
refunds.post("/", (req, res) => {
  run("refund " + req.body.order);
  res.end();
});
module.exports = refunds;
//- routes/tools.ts
import { run, settings } from "../lib/shell";
export function mountTools(server) {
  server.post("/tools/ping", (req, res) => {
    run(settings.prefix + req.body.host);
    res.end();
  });
}
//- lib/plugins.ts
export const plugins = { render: (text) => "nothing" };
//- lib/auth.ts
import jwt from "jsonwebtoken";
export function logged(req, res, next) {
  console.log("request");
  next();
}
export function authenticate(req, res, next) {
  req.user = jwt.verify(req.headers.authorization, process.env.KEY);
  if (!req.user) return res.status(401).end();
  next();
}
export const requireRole = (role) => (req, res, next) => {
  if (req.user.role !== role) return res.status(403).end();
  next();
};
export const wrap = (handler) => (req, res, next) => {
  return handler(req, res, next).catch(next);
};
//- lib/index.ts
export { findOrder, listOrders } from "./orders";
//- lib/orders.ts
import { Pool } from "pg";
const pool = new Pool();
let isStrict = false;
export async function findOrder(id) {
  if (isStrict) return null;
  return pool.query(`SELECT * FROM orders WHERE id = ${id}`);
}
export async function findSafely(id) {
  return pool.query("SELECT * FROM orders WHERE id = $1", [id]);
}
export async function listOrders(sort) {
  return pool.query("SELECT * FROM orders ORDER BY " + sort);
}
export function unused(value) {
  return value + 1;
}
//- lib/shell.js
const { exec } = require("child_process");
exports.settings = { prefix: "ping " };
exports.run = function (command) {
  exec(command);
};
//- safe/orders.ts
export async function findOrder(id) {
  return Number(id);
}
//- safe/index.ts
export { findOrder, findOrder as listOrders } from "./orders";
//- app/api/files/route.ts
import { readFile } from "fs/promises";
import { findOrder } from "@lib/orders";
export async function GET(request) {
  const name = new URL(request.url).searchParams.get("name");
  await findOrder(name);
  return new Response(await readFile("/files/" + name));
}
//- loose/handlers.ts
export function preview(req, res) {
  res.redirect(req.query.next);
}
//- api/main.ts
import { NestFactory } from "@nestjs/core";
import { ValidationPipe } from "@nestjs/common";
import { NotesModule } from "./notes";
async function bootstrap() {
  const nest = await NestFactory.create(NotesModule);
  nest.setGlobalPrefix("v1");
  nest.useGlobalPipes(new ValidationPipe());
  await nest.listen(3001);
}
bootstrap();
//- api/notes.ts
import { Controller, Get, Module, Query } from "@nestjs/common";
import { Archive } from "./archive";
@Controller("notes")
export class Notes {
  constructor(private archive: Archive) {}
  @Get("read")
  read(@Query("name") name: string) {
    return this.archive.open(name);
  }
}
@Module({ controllers: [Notes] })
export class NotesModule {}
//- api/archive.ts
export interface Archive {
  open(name: string): unknown;
}
//- api/disk.ts
import { readFileSync } from "fs";
import { Archive } from "./archive";
export class Disk implements Archive {
  open(name: string) {
    return readFileSync("/notes/" + name);
  }
}
//- rpc/router.ts
import { initTRPC } from "@trpc/server";
import { run } from "../lib/shell";
const t = initTRPC.create();
export const root = t.router({
  trace: t.procedure.mutation(({ input }) => {
    run("traceroute " + input.host);
  }),
});
"""


class DictStore(dict):
    def __bool__(self):
        return True

    def close(self):
        pass

    def put(self, key, value):
        self[key] = value


def map_of(analysis):
    return list(analysis.rows()), analysis.start_up_lapses()


def fresh_map(root):
    with Workspace(root) as workspace:
        workspace.index()
        return map_of(Engine(workspace, built_in(), lambda: None))
