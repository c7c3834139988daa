"""`crossguard mcp`, asked by the MCP SDK's own client."""

import os
import threading
from contextlib import closing

from mcp import Client, StdioServerParameters

from crossguard.server.consent import grant_consent
from crossguard.server.mcp.tools import Tools
from tests.cli.driver import GUARD, PROGRAM, SAFE, SINK, UNSAFE
from tests.scripted_model import finding, reports

HELPER, ROUTE = "src/books.ts", "src/route.ts"


def agent(checkout):
    return Client(
        StdioServerParameters(command=PROGRAM, args=["mcp"], cwd=checkout.root, env=dict(os.environ))
    )


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def test_an_agent_hears_of_its_defect_and_sees_it_go(checkout):
    checkout.commit(SAFE)
    async with agent(checkout) as client:
        tools = (await client.list_tools()).tools
        assert {"review_changes", "review_file", "routes", "explain_finding", "scope"} == {
            tool.name for tool in tools
        }
        assert all(tool.description and tool.output_schema for tool in tools)
        assert "0 files: 0 new findings" in (await answer(client, "review_changes"))["summary"]

        checkout.replace(HELPER, GUARD, "")
        (row,) = (await answer(client, "review_changes"))["findings"]
        assert (row["defect_class"], row["location"], row["reached_from"]) == (
            "sqli",
            f"{HELPER}:6",
            [f"{ROUTE}:6"],
        )
        explained = await answer(client, "explain_finding", id=row["id"])
        assert SINK in explained["defect"]["code"] and "req.query.shelf" in explained["trace"][0]["code"]
        assert (await answer(client, "review_file", path=str(checkout.root / HELPER)))["findings"] == [row]

        checkout.replace(HELPER, "  return", f"{GUARD}  return")
        assert (await answer(client, "review_file", path=ROUTE))["findings"] == []


async def test_older_findings_are_counted_and_new_dismissals_listed(checkout):
    checkout.commit(UNSAFE)
    checkout.replace(ROUTE, "const app", "const port = 80;\nconst app")
    async with agent(checkout) as client:
        review = await answer(client, "review_changes")
        assert review["findings"] == [] and "no model" in review["summary"] and "1 older" in review["summary"]
        checkout.replace(HELPER, "  return", "  // crossguard-ignore sqli: fine\n  return")
        assert (await answer(client, "review_changes"))["new_dismissals"] == [f"{HELPER}:6 sqli: fine"]


async def test_code_is_handed_over_without_secrets_or_excluded_files(checkout):
    checkout.commit(UNSAFE)
    checkout.replace(ROUTE, "const app", 'const password = "hunter2-hunter2";\nconst app')
    async with agent(checkout) as client:
        code = (await answer(client, "scope", path=ROUTE))["code"]
        assert SINK in code and "<masked>" in code and "hunter2" not in code

        checkout.write(f'//- .crossguard.toml\nexclude = ["{HELPER}"]')
        scope = await answer(client, "scope", path=ROUTE)
        assert "SELECT" not in scope["code"] and scope["unseen"] == [f"findBooks ({HELPER}): excluded"]
        assert "excluded" in await refusal(client, "scope", path=HELPER)
        (row,) = (await answer(client, "review_file", path=ROUTE))["findings"]
        assert "SELECT" not in str(await answer(client, "explain_finding", id=row["id"]))
        assert "excluded" in (await answer(client, "review_file", path=HELPER))["not_fully_reviewed"][0]


async def test_bad_arguments_are_named_and_nothing_outside_is_read(checkout, tmp_path):
    checkout.commit(SAFE)
    (tmp_path / "outside.ts").write_text("export {};")
    (checkout.root / "link.ts").symlink_to(tmp_path / "outside.ts")
    async with agent(checkout) as client:
        for tool in ("review_file", "scope"):
            for path in ("../outside.ts", str(tmp_path / "outside.ts"), "link.ts"):
                assert "outside the workspace" in await refusal(client, tool, path=path)
            assert "no file src" in await refusal(client, tool, path="src")
            assert "not a path" in await refusal(client, tool, path="a\0.ts")
            assert "TypeScript or JavaScript" in await refusal(client, tool, path="package.json")
        assert "no commit, branch or tag --help" in await refusal(client, "review_changes", base="--help")
        assert "Call review_changes" in await refusal(client, "explain_finding", id="nothing")


async def test_a_model_is_asked_only_on_request_and_with_consent(checkout, model):
    checkout.commit(SAFE)
    model.on_review(reports(finding(HELPER, SINK)))
    async with agent(checkout) as client:
        refused = await refusal(client, "review_file", path=ROUTE, with_model=True)
        assert "not consented" in refused and "crossguard trust" not in refused
        grant_consent(checkout.root, model.url)
        await answer(client, "review_file", path=ROUTE)
        assert model.requests == []
        review = await answer(client, "review_file", path=ROUTE, with_model=True)
        assert [row["defect_class"] for row in review["findings"]] == ["tenant"]
        assert "cost the user $" in review["notes"][0]


async def test_routes_come_in_pages_and_follow_the_disk(checkout):
    checkout.commit(SAFE)
    async with agent(checkout) as client:
        (route,) = (await answer(client, "routes"))["routes"]
        assert (route["route"], route["access"], route["handler"]) == (
            "GET /books",
            "anonymous",
            f"{ROUTE}:5",
        )
        more = "".join(f'app.get("/{number}", (req, res) => res.end());\n' for number in range(60))
        checkout.replace(ROUTE, "app.get", f"{more}app.get")
        first = await answer(client, "routes", path="src", only_open=True)
        last = await answer(client, "routes", offset=first["next_offset"])
        assert (len(first["routes"]), len(last["routes"]), last["next_offset"]) == (50, 11, None)
        checkout.write('//- src/.crossguard.toml\nexclude = ["route.ts"]')
        assert (await answer(client, "routes"))["routes"] == []
        assert "outside the workspace" in await refusal(client, "routes", path="..")


def test_the_workspace_stays_warm(checkout):
    checkout.commit(UNSAFE)
    with closing(Tools(checkout.root)) as tools:
        tools.review_file(ROUTE, False, threading.Event())
        parses = tools._kept.workspace.parse_count
        assert tools.review_file(ROUTE, False, threading.Event()).findings
        assert tools._kept.workspace.parse_count == parses > 0
