import { Router } from "express";
import { listInvoices, searchInvoices } from "@db";

export const invoices = Router();

invoices.get("/", async (_req, res) => {
  res.json(await listInvoices(res.locals.accountId));
});

invoices.get("/search", async (req, res) => {
  const customer = String(req.query.customer);
  res.json(await searchInvoices(res.locals.accountId, customer));
});
