/**
 * The blocks that no check finds by their language, as `ts` and `sh` are found, each as `page: heading: language`.
 * `blocks.slow.ts` does not compile unless it has a test for each.
 */
export const TESTED_ONE_BY_ONE = [
  "docs/drift.md: Drift: text",
  "docs/lint.md: Linting: text",
  "docs/live-databases.md: Seeing the plan: sql",
  "docs/lock-waits.md: Lock waits: text",
  "docs/sqlite.md: Schemas and sequences: sql",
  "docs/switching.md: SQL files: sql",
  "docs/switching.md: knex and Umzug modules: js",
  "docs/testing.md: Checking that down works: text",
] as const;

/** In `test/tooling/diagram.test.ts`, and in the sample's own `test/readme.ts`. */
export const TESTED_ELSEWHERE = [
  "docs/tooling.md: Diagram: mermaid",
  "samples/stock-alerts/README.md: On your own servers: json",
];

/** Drawings and a formula, which hold neither code nor output. */
export const FIGURES = [
  "docs/architecture.md: Architecture: ",
  "docs/architecture.md: Architecture: ",
  "docs/operating.md: A billion rows: text",
  "samples/stock-alerts/README.md: Stock alerts sample: text",
];
