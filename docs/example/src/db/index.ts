export * from "./invoices";
export { pool } from "./pool";
