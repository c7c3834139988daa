/** The HTML report of the example, whose picture is in the README, and of code that is full of markup. */

import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchBrowser, variable } from "./workbench.mts";

const address = (name: string) => pathToFileURL(join(variable("PAGES"), name)).href;
const browser = await launchBrowser();
try {
  const page = await browser.newPage({ viewport: { width: 1060, height: 800 } });
  const events: string[] = [];
  page.on("request", (request) => events.push(request.url()));
  page.on("console", (message) => events.push(message.text()));
  page.on("pageerror", (error) => events.push(error.message));
  page.on("dialog", (dialog) => void dialog.dismiss().then(() => events.push(dialog.message())));
  const shown = (section: string) => page.locator(`#${section} .row:visible`).allInnerTexts();

  await page.goto(address("example.html"));
  assert.match((await shown("findings")).join(), /req\.query\.customer.*searchInvoices.*pool\.query/s);
  const { y: height = 0 } = (await page.locator("#coverage").boundingBox()) ?? {};
  const path = join(variable("SCREENSHOTS"), "report.png");
  await page.screenshot({ path, fullPage: true, clip: { x: 0, y: 0, width: 1060, height } });

  await page.goto(address("markup.html"));
  assert.equal(await page.locator("img, [onmouseover], main script").count(), 0);
  const findings = (await page.locator("#findings").textContent()) ?? "";
  assert.ok(findings.includes("// </pre><script>alert(4)</script> \\u202e é"));
  assert.ok(findings.includes("<b onmouseover=alert(3)>ours</b>"));

  await page.getByLabel("Standing").selectOption("dismissed");
  assert.match((await shown("findings")).join("|"), /^[^|]*redirect[^|]*$/);
  await page.getByLabel("Standing").selectOption("");
  await page.getByLabel("Filter findings").fill("POOL.query invoices");
  assert.match((await shown("findings")).join("|"), /^[^|]*raw SQL[^|]*$/);
  assert.equal(await page.locator("#findings output").textContent(), "1 of 3");
  await page.getByLabel("Class").selectOption("command");
  assert.deepEqual(await shown("findings"), []);

  await page.locator("#routes").getByLabel("Findings").selectOption("none");
  assert.match((await shown("routes")).join("|"), /^GET \/invoices\s+guarded\s+requireSession[^|]*$/);
  await page.locator("#routes").getByLabel("Findings").selectOption("");
  await page.locator("#routes").getByRole("link", { name: "command" }).click();
  assert.ok(await page.locator(":target mark", { hasText: "exec(req.query.program)" }).isVisible());

  await page.getByLabel("Status").selectOption("degraded");
  assert.match((await shown("coverage")).join("|"), /^src\/<img src=x[^|]*<script>alert\(2\)[^|]*$/);
  assert.deepEqual(events, [address("example.html"), address("markup.html")]);

  const plain = await browser.newPage({ javaScriptEnabled: false });
  await plain.goto(address("markup.html"));
  assert.equal(await plain.locator("#findings .row:visible").count(), 3);
} finally {
  await browser.close();
}
