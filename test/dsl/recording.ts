import { FluensMigration } from "../../packages/migrations/src";
import { record } from "../../packages/migrations/src/dsl/record";
import type { Operation } from "../../packages/migrations/src/operations/operation";
import { sqlExpression, type SqlPart } from "../../packages/migrations/src/operations/values";

export const conventions = { provider: "postgres", jsonColumnType: "jsonb", sagaVersionColumnType: "bigint" };

export type Up = (m: FluensMigration) => unknown;

export async function recorded(up: Up, using = conventions): Promise<readonly Operation[]> {
  class Migration extends FluensMigration {
    async up() {
      await up(this);
    }
  }
  return (await record(Migration, using, "up")) ?? [];
}

export async function expectRefusal(up: Up, message: string) {
  await expect(recorded(up)).rejects.toMatchObject({
    name: "FluensError",
    code: "invalid-migration",
    message: expect.stringContaining(message),
  });
}

export const text = (...parts: SqlPart[]) => sqlExpression(parts);

/** A wrong argument, as JavaScript lets one pass it. */
export const wrong = (value: unknown) => value as never;

/** A call that the types do not offer, as JavaScript lets one make it. */
export const call = (builder: unknown, method: string, ...values: unknown[]): unknown =>
  Reflect.apply(Reflect.get(builder as object, method), builder, values);
