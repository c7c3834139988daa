"""Shared fixtures. `LIBRARY` is a small app whose own names all differ from its libraries' names."""

import re

LIBRARY = """
//- package.json
{ "dependencies": { "express": "5", "zod": "4", "@prisma/client": "6" } }
//- src/loans.ts
import { Router } from "express";
import { LoanRequest, mayBorrow } from "./policy";
import { note } from "./journal";
import { shelf } from "./shelf";

export const loans = Router();
loans.post("/:barcode", async (req, res) => {
  console.log(note(req.ip));
  const wish = LoanRequest.parse(req.body);
  if (!mayBorrow(req.member)) return res.sendStatus(403);
  res.json(await shelf.lend(req.params.barcode, wish));
});
//- src/policy.ts
import { z } from "zod";

export const LoanRequest = z.object({ days: z.number() });
const LIMITS = { child: 3, adult: 9 };

export function mayBorrow(member) {
  return member.borrowed < LIMITS[member.kind];
}

export function mayRenew(member) {
  return member.fines === 0;
}
//- src/journal.ts
export function note(entry) {
  return stamp() + entry;
}
function stamp() {
  return Date.now();
}
//- src/shelf.ts
import { PrismaClient } from "@prisma/client";

const store = new PrismaClient();

class Shelf {
  lend(barcode, wish) {
    return store.copy.update({ where: { barcode }, data: { due: dueDate(wish.days) } });
  }

  dust() {
    return "dusted";
  }
}
function dueDate(days) {
  return Date.now() + days;
}
export const shelf = new Shelf();
//- src/service.ts
import express from "express";
import { loans } from "./loans";
import { requireCard } from "./card";

const service = express();
service.use(requireCard);
service.use("/loans", loans);
//- src/card.ts
export function requireCard(req, res, next) {
  if (!readCard(req.headers)) return res.sendStatus(401);
  next();
}
function readCard(headers) {
  return headers.cookie;
}
//- src/catalogue.prisma
model Copy {
  barcode String
  due     Int
}
"""

OWN_NAMES = re.findall(
    r"\w+",
    """
    loans LoanRequest mayBorrow mayRenew policy note journal shelf Shelf barcode wish member lend days
    LIMITS child adult borrowed kind fines entry stamp store copy Copy due dueDate dust dusted service
    requireCard card readCard catalogue req res next
    """,
)

HELPER = """
        //- books.ts
        export function dropBook(id) { return rows.delete(id); }
"""
