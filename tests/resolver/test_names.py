import pytest

from tests.resolver.expectations import check

CASES = {
    "a local export beats a star, and an unexported local does not": """
        //- a.ts
        export const x = 1, y = 2;
        //- barrel.ts
        export * from "./a";
        export const x = 3;
        const y = 4;
        //- main.ts
        import { x } from "./barrel"; // x = barrel.ts:2
        import { y } from "./barrel"; // y = a.ts:1
    """,
    "default never passes a star, and a namespace exports only itself": """
        //- a.ts
        export default function f() {}
        //- b.ts
        export const x = 1;
        //- barrel.ts
        export * from "./a";
        export * as ns from "./b";
        //- main.ts
        import f from "./barrel"; // default = absent
        import { x } from "./barrel"; // x = absent
        import { ns } from "./barrel"; // ns = b.ts:*
    """,
    "cycles end": """
        //- a.ts
        export * from "./b";
        export { loop } from "./b";
        //- b.ts
        export * from "./a";
        export { loop } from "./a";
        export const x = 1;
        //- main.ts
        import { x } from "./a"; // x = b.ts:3
        import { y } from "./a"; // y = absent
        import { loop } from "./a"; // loop = absent
    """,
    "aliases are followed, and a constant is a new declaration": """
        //- a.ts
        export function y() {}
        //- barrel.ts
        import { y } from "./a";
        export { y as x, y as "two words" };
        export default y;
        export const z = y;
        export { default as again } from "./barrel";
        //- main.ts
        import { x } from "./barrel"; // x = a.ts:1
        import d from "./barrel"; // default = a.ts:1
        import { z } from "./barrel"; // z = barrel.ts:4
        import { again } from "./barrel"; // again = a.ts:1
    """,
    "a local type does not hide a starred value": """
        //- a.ts
        export const User = {};
        //- barrel.ts
        export * from "./a";
        export type User = {};
        //- main.ts
        import { User } from "./barrel"; // User = a.ts:1 barrel.ts:2
    """,
    "of two stars the first is bound, and both are kept": """
        //- a.ts
        export const x = 1;
        //- b.ts
        export const x = 2;
        //- barrel.ts
        export * from "./b";
        export * from "./a";
        //- main.ts
        import { x } from "./barrel"; // x = b.ts:1 a.ts:1
    """,
    "behind a star that cannot be followed, a name is unknown": """
        //- inner.ts
        export * from "./gone";
        export * from "node:fs";
        export const x = 1;
        //- barrel.ts
        export * from "./inner";
        //- main.ts
        import { x } from "./barrel"; // x = inner.ts:3
        import { y } from "./barrel"; // y = from ./gone node:fs
    """,
    "every kind of declaration": """
        //- a.ts
        export function over(a: string): void;
        export function over(a: unknown) {}
        export const { one, nested: [two = 2], ...rest } = make();
        export enum Color {}
        export namespace Outer.Inner {}
        @decorated()
        export abstract class Base {}
        export interface Both {}
        export const Both = 1;
        export default { a: 1 };
        //- main.ts
        import { over } from "./a"; // over = a.ts:2
        import { two } from "./a"; // two = a.ts:3
        import { rest } from "./a"; // rest = a.ts:3
        import { nested } from "./a"; // nested = absent
        import { Color } from "./a"; // Color = a.ts:4
        import { Outer } from "./a"; // Outer = a.ts:5
        import { Base } from "./a"; // Base = a.ts:7
        import { Both } from "./a"; // Both = a.ts:9
        import a from "./a"; // default = a.ts:10
    """,
    "CommonJS": """
        //- a.js
        function one() {}
        exports.one = one;
        module.exports.two = () => {};
        //- whole.js
        module.exports = require("./a");
        //- spread.js
        const { two: renamed } = require("./a");
        module.exports = {
          ...require("./whole"),
          renamed,
          three() {},
        };
        //- main.js
        const { one } = require("./whole"); // one = a.js:1
        const two = require("./spread").two; // two = a.js:3
        const { renamed } = require("./spread"); // renamed = a.js:3
        import { three } from "./spread"; // three = spread.js:5
        import all from "./a"; // default = a.js:*
    """,
    "compiled CommonJS": """
        //- a.js
        exports.x = exports.y = void 0;
        exports.x = 1;
        //- barrel.js
        __exportStar(require("./a"), exports);
        var a_1 = require("./a");
        Object.defineProperty(exports, "z", { enumerable: true, get: function () { return a_1.x; } });
        //- main.ts
        import { x } from "./barrel"; // x = a.js:2
        import { z } from "./barrel"; // z = a.js:2
    """,
    "export = and import =": """
        //- a.ts
        class Service {}
        export = Service;
        //- b.ts
        import a = require("./a"); // -> a.ts
        export = a;
        //- main.ts
        import Service from "./b"; // default = a.ts:1
    """,
}


@pytest.mark.parametrize("fixture", CASES.values(), ids=CASES)
def test_finds_the_definition(root, fixture):
    check(root, fixture)


SERVICES = """
    //- package.json
    { "dependencies": { "express": "5" } }
    //- store.ts
    export interface Store { load(): void }
    export function open() {}
    export function close() {}
    //- inner.ts
    export { open as start, Store } from "./store";
    //- barrel.ts
    export * from "./inner";
    //- starter.ts
    import express from "express";
    import { start } from "./barrel";
    //- closer.ts
    import { close } from "./store";
    //- whole.ts
    import * as all from "./barrel";
    export class Memory implements all.Store {}
    //- disk.ts
    import { Store as Base } from "./barrel";
    export const disk: Base = { load() {} };
    //- other.ts
    interface Store {}
    class Unrelated implements Store {}
"""


def test_a_definition_lists_the_barrels_on_its_way(indexed):
    workspace = indexed(SERVICES)
    (definition,) = workspace.lookup("barrel.ts", "start").definitions
    assert definition.barrels == ("barrel.ts", "inner.ts")
    assert workspace.source("store.ts").text(definition.offset).startswith("open()")
    assert workspace.exported_names("barrel.ts") == ["Store", "start"]


def test_answers_who_depends_on_a_file(indexed):
    workspace = indexed(SERVICES)
    assert workspace.importers("store.ts") == ["closer.ts", "inner.ts"]
    assert workspace.users("store.ts", "open") == ["starter.ts", "whole.ts"]
    assert workspace.users("store.ts", "close") == ["closer.ts"]
    assert workspace.subtypes("store.ts", "Store") == ["disk.ts", "whole.ts"]
    assert workspace.mentioning("load") == ["disk.ts", "store.ts"]
    assert workspace.package_importers("express") == ["starter.ts"]
