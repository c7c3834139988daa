"""The workspaces that the end-to-end tests share."""

from tests.scripted_model import finding

ROUTE, BARREL, QUERIES = "src/route.ts", "src/db/orders/index.ts", "src/db/orders/queries.ts"

INJECTION = """
    //- package.json
    {"dependencies": {"express": "5", "pg": "8"}}
    //- tsconfig.json
    {"compilerOptions": {"paths": {"@db": ["./src/db/index.ts"]}}}
    //- src/route.ts
    import { Router } from "express";
    import { findOrders } from "@db";

    export const router = Router();

    router.get("/orders", async (req, res) => {
      res.json(await findOrders(req.query.name));
    });
    //- src/db/index.ts
    export * from "./orders";
    //- src/db/orders/index.ts
    export { findRaw as findOrders } from "./queries";
    //- src/db/orders/queries.ts
    import { Pool } from "pg";

    const pool = new Pool();

    export function findRaw(name) {
      return pool.query(`SELECT * FROM orders WHERE name = '${name}'`);
    }

    export function findBound(name) {
      return pool.query("SELECT * FROM orders WHERE name = $1", [name]);
    }
"""

COMPONENTS = {
    "vue": '<template>\n  <p v-html="$route.query.note" />\n</template>',
    "svelte": '<script>const note = $page.url.searchParams.get("note");</script>\n<p>{@html note}</p>',
    "astro": "---\nconst { note } = Astro.params;\n---\n<p set:html={note} />",
}

LOOKUP = "src/lookup.ts"
UNSCOPED = "store.first({ id })"

# The checks know nothing of `rowstore`, so each finding here is the model's.
TENANCY = """
    //- package.json
    {"dependencies": {"express": "5", "rowstore": "1"}}
    //- src/route.ts
    import { Router } from "express";
    import { getOrder } from "./lookup";

    export const router = Router();

    router.get("/orders/:id", async (req, res) => {
      const order = await getOrder(req.params.id);
      res.json(order);
    });
    //- src/lookup.ts
    import { store } from "rowstore";

    export function getOrder(id) {
      return store.first({ id });
    }
"""


def unscoped_lookup(**fields):
    return finding(LOOKUP, UNSCOPED, **fields)
