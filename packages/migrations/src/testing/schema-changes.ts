import type { IndexDefinition } from "../operations/definitions";
import { nameKey, sqlExpression, type SqlExpression } from "../operations/values";
import type { Dialect } from "../provider/dialect";
import { constraintOf } from "../schema/constraint-of";
import { diffSchemas } from "../schema/diff";
import type { Difference } from "../schema/difference";
import { Doubts } from "../schema/doubts";
import type { ExpectedColumn, ExpectedSchema } from "../schema/expected";
import type { ColumnModel, IndexModel, SchemaModel } from "../schema/model";
import { sameSqlText } from "../schema/sql-text";

function raw(text: string): SqlExpression {
  return sqlExpression([text]);
}

function expectedColumn({ identity, computed, ...column }: ColumnModel): ExpectedColumn {
  return {
    ...column,
    declared: { kind: "custom", sql: column.type },
    filled: column.default !== undefined,
    default: column.default === undefined ? undefined : raw(column.default),
    identity: identity && (identity === "always" ? { always: true } : {}),
    computed: computed && { expression: raw(computed.expression), ...(computed.stored && { stored: true }) },
  };
}

function expectedIndex({ name, keys, unique, nullsNotDistinct, include, filter, method }: IndexModel): IndexDefinition {
  return {
    name,
    include,
    keys: keys.map(({ on, isExpression, descending, nulls }) => ({
      on: isExpression ? raw(on) : on,
      ...(descending && { descending }),
      ...(nulls && { nulls }),
    })),
    ...(unique && { unique }),
    ...(nullsNotDistinct && { nullsNotDistinct }),
    ...(filter !== undefined && { filter: raw(filter) }),
    ...(method !== undefined && { method }),
  };
}

function byName<Part extends { readonly name: string }>(parts: readonly Part[]): Map<string, Part> {
  return new Map(parts.map((part) => [part.name, part]));
}

function asExpected({ tables, sequences, views }: SchemaModel): ExpectedSchema {
  return {
    tables: tables.map(({ table, columns, constraints, indexes }) => ({
      table,
      since: 0,
      made: true,
      columns: byName(columns.map(expectedColumn)),
      constraints: byName(constraints.map(constraintOf)),
      indexes: byName(indexes.map(expectedIndex)),
    })),
    sequences: sequences.map(({ sequence, startWith, incrementBy, minValue, maxValue, cycle }) => ({
      sequence,
      since: 0,
      options: { startWith, incrementBy, minValue, maxValue, ...(cycle && { cycle }) },
    })),
    views: views.map(({ view, query }) => ({ view, since: 0, query: raw(query) })),
    schemas: [],
    unfinished: [],
    doubts: new Doubts(),
  };
}

/** The diff speaks of what the migrations say, and here that is the earlier schema. */
function sentence({ message }: Difference): string {
  return message
    .replace(/ is not in the migrations\.$/, " was left behind.")
    .replace("; the migrations say ", "; before, it had ");
}

/** A sentence for each difference between two readings of one catalog. */
export function schemaChanges(dialect: Dialect, before: SchemaModel, after: SchemaModel): string[] {
  const expected = asExpected(before);
  const differences = (actual: SchemaModel): Difference[] =>
    diffSchemas({ dialect, key: nameKey }, expected, actual).filter(
      ({ unless }) => unless === undefined || !sameSqlText(unless.actual, unless.expected),
    );
  // What the diff objects to in any schema, such as a constraint that is not valid, is no change.
  const identify = ({ message, unless }: Difference): string => `${message} ${unless?.actual}`;
  const standing = new Set(differences(before).map(identify));
  return differences(after)
    .filter((difference) => !standing.has(identify(difference)))
    .map(sentence);
}
