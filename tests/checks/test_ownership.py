import pytest

FIXTURE = """
    //- route.ts
    import { Router } from "express";
    import { load } from "./store";
    export const router = Router();
    router.get("/:bookId", async (req, res) => {
      const { shelfId } = req.user;
      const book = await load(req.params.bookId, shelfId);
      AFTER
      res.json(book);
    });
    //- store.ts
    export const load = (id, shelfId) => QUERY;
    export const other = (id, shelfId) => SIBLING;
"""

# fmt: off
QUERIES = {
    "prisma": ("db.book.findUnique({ where: { id } })", "db.book.findFirst({ where: { id, shelfId } })"),
    "drizzle": ("db.select().from(books).where(eq(books.id, id))", "db.select().from(books).where(and(eq(books.id, id), eq(books.shelfId, shelfId)))"),
    "kysely": ('db.selectFrom("books").where("id", "=", id).execute()', 'db.selectFrom("books").where("id", "=", id).where("shelfId", "=", shelfId).execute()'),
    "knex": ('db("books").where({ id }).first()', 'db("books").where({ id, shelfId }).first()'),
    "sequelize": ("Book.findByPk(id)", "Book.findOne({ where: { id, shelfId } })"),
    "mongoose": ("Book.deleteOne({ _id: id })", "Book.deleteOne({ _id: id, shelfId })"),
    "sql": ('db.query("DELETE FROM books WHERE id = $1", [id])', 'db.query("DELETE FROM books WHERE id = $1 AND shelf_id = $2", [id, shelfId])'),
    "tagged sql": ("sql`SELECT * FROM books WHERE id = ${id}`", "sql`SELECT * FROM books WHERE id = ${id} AND shelf_id = ${shelfId}`"),
}
# fmt: on
UNSCOPED, SCOPED = QUERIES["prisma"]


def books(query=UNSCOPED, sibling=SCOPED, after="", more=""):
    return FIXTURE.replace("QUERY", query).replace("SIBLING", sibling).replace("AFTER", after) + more


@pytest.mark.parametrize(("unscoped", "scoped"), QUERIES.values(), ids=QUERIES)
def test_a_query_unlike_its_sibling(check, found, unscoped, scoped):
    (finding,) = check(books(unscoped, scoped)).findings
    assert (finding.defect_class, finding.reliability) == ("tenant", "unverified")
    assert (finding.anchor.line, finding.location.line, finding.guard.line) == (6, 1, 2)
    assert found(books(scoped, scoped)) == []


def test_a_list_shows_the_rule_too(found):
    assert found(books(sibling="db.book.findMany({ where: { shelfId } })")) == ["tenant warning"]


def test_without_a_rule_in_the_code_nothing_is_reported(found):
    assert found(books(sibling="db.shelf.findFirst({ where: { id, shelfId } })")) == []


def test_an_identity_that_is_passed_in_and_ignored(check):
    (finding,) = check(books(sibling="null").replace("shelfId", "userId")).findings
    assert (finding.guard.note, finding.guard.line) == ("never used", 1)


def test_an_ignored_owner_counts_for_any_key(found):
    assert found(books(query="db.book.findFirst({ where: { number: id } })")) == ["tenant warning"]


def test_a_helper_that_only_hands_the_options_on(found):
    helper = "    function find(options) { return db.book.findUnique(options); }"
    assert found(books(query="find({ where: { id } })", more=helper)) == ["tenant warning"]


def test_a_check_after_the_query(found):
    assert found(books(after="if (book.shelfId !== shelfId) return res.sendStatus(404);")) == []
    assert found(books(after="if (!book) return res.sendStatus(404);")) == ["tenant warning"]


def test_a_check_of_another_id_does_not_count(found):
    after = "if (!(await db.shelf.findFirst({ where: { id: req.params.other, shelfId } }))) return;"
    assert found(books(after=after)) == ["tenant warning"]


MOUNT = """
    //- app.ts
    import express from "express";
    import { router } from "./route";
    const owns = async (req, res, next) => ((await req.user.holds(req.params.NAME)) ? next() : res.end());
    const app = express();
    MOUNT
"""


@pytest.mark.parametrize(
    "mount", ['app.use("/books", owns, router);', 'app.use(owns); app.use("/books", router);']
)
def test_a_check_upstream(found, mount):
    app = MOUNT.replace("MOUNT", mount)
    assert found(books(more=app.replace("NAME", "bookId"))) == []
    assert found(books(more=app.replace("NAME", "loanId"))) == ["tenant warning"]


def test_a_route_for_administrators(found):
    assert found(books().replace('"/:bookId",', '"/:bookId", requireAdmin,')) == []


def test_a_handler_that_forgets_the_identity_which_its_neighbour_uses(found):
    routes = """
        import { Router } from "express";
        Router().get("/", (req) => sql`SELECT * FROM books WHERE shelf_id = ${OWNER}`);
        Router().delete("/:id", (req) => sql`DELETE FROM books WHERE id = ${req.params.id}`);
    """
    assert found(routes.replace("OWNER", "req.user.shelfId")) == ["tenant warning"]
    assert found(routes.replace("OWNER", "req.query.shelf")) == []


def test_a_nest_guard_that_names_the_id(found):
    controller = """
        import { Param, UseGuards } from "@nestjs/common";
        import { Caller } from "auth";
        class Owns { canActivate(request) { return request.user.holds(request.params.NAME); } }
        class Books {
          list(@Param("q") q, @Caller() user) { return db.book.findMany({ where: { userId: user.id } }); }
          @UseGuards(Owns) find(@Param("id") id, @Caller() user) { log(user); return load(id); }
        }
        const load = (id) => db.book.findUnique({ where: { id } });
    """
    assert found(controller.replace("NAME", "id")) == []
    assert found(controller.replace("NAME", "other")) == ["tenant warning"]
