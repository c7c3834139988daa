"""Aliases that no config of a fresh clone holds."""

import pytest

from tests.resolver.expectations import check


@pytest.mark.parametrize("folder", ["", "apps/harbour/"])
def test_nuxt_before_it_has_generated_its_tsconfig(root, folder):
    fixture = """
        //- HOME/package.json
        { "devDependencies": { "nuxt": "4" } }
        //- HOME/tsconfig.json
        { "extends": "./.nuxt/tsconfig.json" }
        //- HOME/server/api/cranes.ts
        import "~/server/db"; // -> HOME/server/db.ts
        import "@/server/db"; // -> HOME/server/db.ts
        import "~~/server/db"; // -> HOME/server/db.ts
        import "@@/server/db"; // -> HOME/server/db.ts
        import "#server/db"; // -> HOME/server/db.ts
        import "#shared/units"; // -> HOME/shared/units.ts
        import "~/pages/index.vue"; // -> HOME/app/pages/index.vue
        import "#imports"; // -> external
        import "~/server/absent"; // -> unresolved
        //- HOME/server/db.ts
        //- HOME/shared/units.ts
        //- HOME/app/pages/index.vue
    """
    check(root, fixture.replace("HOME/", folder))


@pytest.mark.parametrize("framework", ["nuxt", "nitro"])
def test_the_source_folder_that_a_config_states(root, framework):
    fixture = f"""
        //- package.json
        {{}}
        //- {framework}.config.ts
        export default {{
          // srcDir: "old",
          srcDir: "source/",
        }};
        //- source/routes/cranes.ts
        import "~/db"; // -> source/db.ts
        import "~~/db"; // -> db.ts
        //- source/db.ts
        //- old/db.ts
        //- db.ts
    """
    check(root, fixture)


def test_module_aliases_hold_in_their_package_alone(root):
    fixture = """
        //- api/package.json
        { "_moduleAliases": { "@root": ".", "@db": "src/db", "out": "../..", "odd": 1 } }
        //- api/src/route.js
        require("@root/src/db/cranes"); // -> api/src/db/cranes.js
        require("@db/cranes"); // -> api/src/db/cranes.js
        require("@db"); // -> api/src/db/index.js
        require("out/secret"); // -> unresolved
        require("~/src/db"); // -> unresolved
        //- api/src/db/cranes.js
        //- api/src/db/index.js
        //- web/page.js
        require("@db/cranes"); // -> unresolved
    """
    check(root, fixture)
