"""Writes a seeded, unbuilt monorepo: packages with aliases and barrels, which import each other."""

import json
import random

FOLDERS = 10
MODULES = 9
FILES_PER_PACKAGE = FOLDERS * (MODULES + 1)


def generate(root, file_count):
    chance = random.Random(0)
    options = {"moduleResolution": "bundler", "paths": {"@/*": ["${configDir}/src/*"]}}
    files = {
        ".git/HEAD": "",
        ".gitignore": "dist\n*.log\n",
        "package.json": json.dumps({"workspaces": ["packages/*"], "dependencies": {"zod": "4"}}),
        "base.json": json.dumps({"compilerOptions": options}),
    }
    for package in range(file_count // FILES_PER_PACKAGE):
        files.update((f"packages/p{package}/{path}", text) for path, text in _package(package, chance))
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def _package(package, chance):
    yield "package.json", json.dumps({"name": f"@shop/p{package}", "exports": "./dist/index.js"})
    yield "tsconfig.json", json.dumps({"extends": "../../base.json"})
    yield "src/index.ts", "".join(f'export * from "./f{folder}";\n' for folder in range(FOLDERS))
    for folder in range(FOLDERS):
        yield f"src/f{folder}/index.ts", "".join(f'export * from "./m{n}";\n' for n in range(MODULES))
        for module in range(MODULES):
            yield f"src/f{folder}/m{module}.ts", _module(package, folder, module, chance)


def _module(package, folder, module, chance):
    # Early packages are imported most, as a monorepo's shared ones are.
    other = int(package * chance.random() ** 3)
    there, which = chance.randrange(FOLDERS), chance.randrange(MODULES)
    head = f"""import {{ z }} from "zod";
import {{ Service{there}x{which} as Shared }} from "@shop/p{other}";
import {{ schema{there}x{which} as near }} from "@/f{there}";
import {{ Service{folder}x{which} as Sibling }} from "./m{which}.js";

export const schema{folder}x{module} = z.object({{ id: z.string(), near }});

export class Service{folder}x{module} extends Shared {{
  constructor(private readonly sibling: Sibling) {{
    super();
  }}
"""
    return head + "".join(_method(chance.randrange(10_000)) for _ in range(chance.randint(1, 14))) + "}\n"


def _method(number):
    return f"""
  async find{number}(input: {{ id: string; limit?: number }}): Promise<string[]> {{
    const rows = await this.sibling.list({{ where: {{ id: input.id }}, take: input.limit ?? {number} }});
    if (rows.length === 0) {{
      throw new Error(`No row for ${{input.id}}`);
    }}
    return rows.filter((row) => row.isActive).map((row) => row.name.trim());
  }}
"""
