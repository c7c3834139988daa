import pytest

from crossguard.review.project import Project
from tests.fixture import inspecting

HELPER = """
    //- query.ts
    export const run = (text) => eval(text);
"""
WAYS = {
    "an import": """
        //- route.ts
        import { run } from "./query";
        export default (req, res) => res.json(run(req.query.text));
    """,
    "require": """
        //- route.ts
        const query = require("./query");
        module.exports = (req, res) => res.json(query.run(req.query.text));
    """,
    "a dynamic import": """
        //- route.ts
        export default async (req, res) => res.json((await import("./query")).run(req.query.text));
    """,
    "a barrel and a service": """
        //- barrel.ts
        export * from "./query";
        //- service.ts
        import { run } from "./barrel";
        export class Service { find(text) { return run(text); } }
        //- route.ts
        import { Service } from "./service";
        export default (req, res) => res.json(new Service().find(req.query.text));
    """,
    "an interface": """
        //- port.ts
        export interface Port { find(text: string): unknown }
        //- adapter.ts
        import { Port } from "./port";
        import { run } from "./query";
        export class Adapter implements Port { find(text: string) { return run(text); } }
        //- route.ts
        import { Port } from "./port";
        export const handler = (port: Port) => (req, res) => res.json(port.find(req.query.text));
    """,
}
BYSTANDER = """
    //- bystander.ts
    export default (req, res) => res.json(req.query.text);
"""


def fixture_with(way):
    return "".join(line.lstrip(" ") for line in (HELPER + WAYS[way] + BYSTANDER).splitlines(keepends=True))


@pytest.mark.parametrize("way", WAYS)
def test_the_routes_whose_findings_lie_in_a_helper_reach_it(tmp_path, way):
    with inspecting(tmp_path, fixture_with(way)) as inspector:
        assert inspector.reaching("query.ts") == ["route.ts"]
        assert inspector.check("route.ts").checks.findings[0].location.path == "query.ts"
        assert inspector.reaching("route.ts") == []


def test_an_excluded_route_reaches_nothing(tmp_path):
    with inspecting(tmp_path, fixture_with("an import"), Project(exclude=("route.ts",))) as inspector:
        assert inspector.reaching("query.ts") == []
