import express from "express";
import { invoices } from "./routes/invoices";
import { requireSession } from "./session";

export const app = express();

app.use(requireSession);
app.use("/invoices", invoices);
