"""Types that act at run time or decide what is exposed."""


def test_schemas_enums_and_policy_tables(check):
    check("""
        //- route.ts
        import { Draft, RIGHTS, Rank } from "./rules";
        export function POST(request) {
          if (!RIGHTS[Rank.Clerk].includes(request.verb)) return null;
          return Draft.parse(request.body);
        }
        //- rules.ts
        import { z } from "zod";
        const Title = z.string().max(80); // +
        export const Draft = z.object({ title: Title }); // +
        export const Other = z.object({}); // -
        export enum Rank { Clerk, Keeper } // +
        export const RIGHTS = { // +
          [Rank.Clerk]: ["read"], // +
          [Rank.Keeper]: ["read", "write"], // +
        };
    """)


def test_a_schema_behind_an_inferred_type(check):
    check("""
        //- save.ts
        import type { Draft } from "./draft";
        export function save(draft: Draft) { return draft.title; }
        //- draft.ts
        import { z } from "zod";
        const schema = z.object({ title: z.string() }); // +
        export type Draft = z.infer<typeof schema>;
    """)


def test_a_dto_with_its_base_its_parts_and_its_validators(check):
    check("""
        //- books.controller.ts
        import { Body, Post } from "@nestjs/common";
        import { BookDto } from "./dto";
        export class Books {
          @Post() add(@Body() book: BookDto) { return book; }
        }
        //- dto.ts
        import { IsUrl, Validate, ValidateNested } from "class-validator";
        class IsShort {
          validate(text) { return text.length < 9; } // +
        }
        class CoverDto {
          @IsUrl() url: string; // +
        }
        class TitledDto {
          @Validate(IsShort) title: string; // +
        }
        export class BookDto extends TitledDto { // +
          @ValidateNested() cover: CoverDto; // +
        }
        export class LoanDto {
          @IsUrl() url: string; // -
        }
    """)


def test_drizzle_tables(check):
    check("""
        //- route.ts
        import { db, books } from "./db";
        export const GET = async () => [await db.select().from(books), await db.query.loans.findMany()];
        //- db.ts
        import { drizzle } from "drizzle-orm/node-postgres";
        import * as schema from "./schema";
        export * from "./schema";
        export const db = drizzle({ schema });
        //- schema.ts
        import { pgTable, text } from "drizzle-orm/pg-core";
        export const books = pgTable("books", { title: text() }); // +
        export const loans = pgTable("loans", { pin: text() }); // +
        export const shelves = pgTable("shelves", { row: text() }); // -
    """)


def test_prisma_models_with_the_rows_that_a_query_joins(check):
    check("""
        //- route.ts
        import { PrismaClient } from "@prisma/client";
        const prisma = new PrismaClient();
        export const GET = () => prisma.bookLoan.findFirst({ include: { reader: true } });
        //- prisma/schema.prisma
        generator client { // -
          provider = "prisma-client-js"
        }
        model BookLoan { // +
          note   String @default("}") // +
          reader Reader // +
          shelf  Shelf // +
          state  State // +
        }
        model Shelf { // -
          row Int
        }
        enum State { // +
          OPEN
        }
        //- prisma/reader.prisma
        model Reader { // +
          pin String // +
        }
    """)


def test_an_entity_behind_an_injected_repository(check):
    check("""
        //- books.service.ts
        import { Inject } from "@nestjs/common";
        import type { Repository } from "typeorm";
        import { Book } from "./book";
        export class Books {
          constructor(@Inject(Book) private rows: Repository<Book>) {}
          show(id: string) { return this.rows.findOneBy({ id }); }
        }
        //- book.ts
        import { Column, Entity } from "typeorm";
        @Entity()
        export class Book {
          @Column() pin: string; // +
        }
    """)
