import type { ColumnType, Constraint, Identity, IndexDefinition, SequenceOptions } from "../operations/definitions";
import type { ObjectName, SqlExpression, Value } from "../operations/values";
import type { Doubts } from "./doubts";

// What a history says that the schema is, in the terms of the DSL. Only the fold changes these.

export interface KnownColumn {
  /** As the provider spells it. */
  readonly type: string;
  readonly nullable: boolean;
  /** Whether the database supplies a value when an insert does not. */
  readonly filled: boolean;
}

export interface ExpectedColumn extends KnownColumn {
  name: string;
  type: string;
  /** As the DSL stated it. A column that was read from the catalog has a custom type. */
  declared: ColumnType;
  nullable: boolean;
  filled: boolean;
  default?: Value | undefined;
  identity?: Identity | undefined;
  /** Its type, such as `serial`, brought a default that draws from a sequence. */
  serial?: true | undefined;
  computed?: { readonly expression: SqlExpression; readonly stored?: true } | undefined;
  collation?: string | undefined;
  description?: string | undefined;
  /** It has changed to another sort of type, so the server may keep casts in the expressions that use it. */
  converted?: true | undefined;
}

/** `enumOf` names the column whose type brought this check. */
export type ExpectedConstraint = Constraint & { readonly enumOf?: string };

/** Where an object comes from, by which the doubts about it are found. */
interface Origin {
  /** `Doubts.count` when it was made: earlier doubts were about something else. */
  readonly since: number;
}

export interface ExpectedTable extends Origin {
  table: ObjectName;
  /** False where the history only alters a table that something else made. Then only its own additions are here. */
  readonly made: boolean;
  columns: Map<string, ExpectedColumn>;
  readonly constraints: Map<string, ExpectedConstraint>;
  readonly indexes: Map<string, IndexDefinition>;
  description?: string | undefined;
}

export interface ExpectedSequence extends Origin {
  readonly sequence: ObjectName;
  readonly options: SequenceOptions;
}

export interface ExpectedView extends Origin {
  readonly view: ObjectName;
  query: SqlExpression;
  /** Its tables have changed in a way that the text of its query can follow only roughly. */
  approximate?: true;
}

export interface ExpectedSchema {
  /** The schemas that the history made. */
  readonly schemas: readonly string[];
  readonly tables: readonly ExpectedTable[];
  readonly sequences: readonly ExpectedSequence[];
  readonly views: readonly ExpectedView[];
  /** The names of the rebuilds and conversions that have not cut over, and so are not in the tables above. */
  readonly unfinished: readonly string[];
  /** What raw SQL, code steps and undecided conditions may have done besides. */
  readonly doubts: Doubts;
}
