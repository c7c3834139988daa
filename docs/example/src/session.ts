import type { NextFunction, Request, Response } from "express";
import { pool } from "@db";

export async function requireSession(req: Request, res: Response, next: NextFunction) {
  const { rows } = await pool.query("SELECT account_id FROM sessions WHERE token = $1", [req.get("x-session")]);
  if (rows.length === 0) return res.sendStatus(401);
  res.locals.accountId = rows[0].account_id;
  next();
}
