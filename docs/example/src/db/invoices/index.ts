export { listInvoices, searchInvoices } from "./queries";
