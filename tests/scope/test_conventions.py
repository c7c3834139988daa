"""What a framework runs before the target by a rule of its own: NestJS, Next.js and SvelteKit."""

import pytest

from tests.scope.library import HELPER

NEST = """
        //- src/books.controller.ts
        import { Controller, Delete } from "@nestjs/common";
        @Controller("books")
        export class Books {
          @Delete() drop() {}
        }
"""


def test_nest_global_guards(check):
    check(f"""{NEST}
        //- src/app.module.ts
        import {{ Module }} from "@nestjs/common";
        import {{ APP_GUARD }} from "@nestjs/core";
        import {{ Session }} from "./guards";
        @Module({{
          providers: [
            {{ provide: APP_GUARD, useClass: Session }}, // +
          ],
        }})
        export class App {{}}
        //- src/main.ts
        import {{ NestFactory }} from "@nestjs/core";
        import {{ Keepers }} from "./guards";
        const app = await NestFactory.create(App);
        app.useGlobalGuards(new Keepers()); // +
        //- src/guards.ts
        export class Session {{
          canActivate(context) {{ return context.who; }} // +
        }}
        export class Keepers {{
          canActivate(context) {{ return context.rank; }} // +
        }}
        export class Unused {{
          canActivate(context) {{ return true; }} // -
        }}
    """)


@pytest.mark.parametrize(
    ("routes", "mark"), [("...guarded", "+"), ('"books"', "+"), ('{ path: "*" }', "+"), ('"loans"', "-")]
)
def test_nest_module_middleware(check, routes, mark):
    check(f"""{NEST}
        //- src/app.module.ts
        import {{ Module }} from "@nestjs/common";
        import {{ Books }} from "./books.controller";
        import {{ Session }} from "./session";
        const guarded = [Books];
        @Module({{ controllers: [Books] }})
        export class App {{
          configure(consumer) {{
            consumer.apply(Session).forRoutes({routes}); // {mark}
          }}
        }}
        //- src/session.ts
        export class Session {{
          use(req, res, next) {{ next(); }} // {mark}
        }}
    """)


def test_a_passport_strategy_behind_a_nest_guard(check):
    check("""
        //- src/books.controller.ts
        import { Controller, Delete, UseGuards } from "@nestjs/common";
        import { AuthGuard } from "@nestjs/passport";
        @Controller("books")
        export class Books {
          @UseGuards(AuthGuard("card")) @Delete() drop() {}
        }
        //- src/strategies.ts
        import { PassportStrategy } from "@nestjs/passport";
        export class Card extends PassportStrategy(Strategy, "card") {
          validate(payload) { return payload.sub; } // +
        }
        export class Badge extends PassportStrategy(Strategy, "badge") {
          validate(payload) { return payload.sub; } // -
        }
    """)


@pytest.mark.parametrize("name", ["middleware", "proxy"])
@pytest.mark.parametrize(
    ("matcher", "mark"),
    [("/api/:path*", "+"), ("/((?!static).*)", "+"), ("/shop/:path*", "-"), ("/((?!api|static).*)", "-")],
)
def test_next_middleware_and_its_matcher(check, name, matcher, mark):
    check(f"""
        //- src/app/(staff)/api/books/route.ts
        export function DELETE(request) {{ return null; }}
        //- src/{name}.ts
        import {{ whoIs }} from "./who";
        export function {name}(request) {{ return whoIs(request) ? null : 401; }} // {mark}
        export const config = {{ matcher: ["{matcher}"] }}; // {mark}
        //- src/who.ts
        export const whoIs = (request) => request.cookies; // {mark}
    """)


@pytest.mark.parametrize(
    "statement",
    ['export { gate as middleware } from "./gate";', 'import { gate } from "./gate"; export default gate;'],
)
def test_next_middleware_that_is_only_passed_on(check, statement):
    check(f"""
        //- pages/api/books.ts
        export default function handler(req, res) {{ res.end(); }}
        //- middleware.ts
        {statement}
        //- gate.ts
        export function gate(request) {{ return request.cookies; }} // +
    """)


def test_next_middleware_before_the_caller_of_a_helper(check):
    check(f"""{HELPER}
        //- app/api/books/route.ts
        import {{ dropBook }} from "../../../books";
        export const DELETE = (request) => dropBook(request.id); // +
        //- middleware.ts
        export default function (request) {{ return request.cookies; }} // +
    """)


def test_sveltekit_hooks(check):
    check("""
        //- src/routes/books/+server.ts
        export function DELETE({ params }) { return params.id; }
        //- src/hooks.server.ts
        import { sequence } from "@sveltejs/kit/hooks";
        const session = ({ event, resolve }) => resolve(event); // +
        export const handle = sequence(session); // +
        export const handleError = () => {}; // -
    """)


def test_a_handler_that_a_route_file_only_passes_on(check):
    check("""
        //- lib/books.ts
        export function DELETE(request) { return null; }
        //- app/api/books/route.ts
        export { DELETE } from "../../../lib/books";
        //- middleware.ts
        export default (request) => request.cookies; // +
    """)
