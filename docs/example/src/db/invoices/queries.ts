import { pool } from "../pool";

export async function listInvoices(accountId: string) {
  const { rows } = await pool.query("SELECT * FROM invoices WHERE account_id = $1", [accountId]);
  return rows;
}

export async function searchInvoices(accountId: string, customer: string) {
  const sql = `SELECT * FROM invoices WHERE account_id = $1 AND customer = '${customer}'`;
  const { rows } = await pool.query(sql, [accountId]);
  return rows;
}
