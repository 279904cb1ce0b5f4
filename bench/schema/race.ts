import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { withDatabase } from "../../scripts/servers/postgres";
import { describeCatalog } from "../../test/support/catalog";
import { newDatabase, query } from "../database";
import { interleavedMedians, timeProcess } from "../measure";
import { printTable, type Target } from "../report";
import type { SuiteContext } from "../suite";
import type { Contender, Field } from "./contenders";

export type Medians = (contender: Contender) => number;

const SQLITE_SCHEMA = `SELECT 'table ' || t.name || ' ' || group_concat(c.name) || ' ' ||
    (SELECT count(*) FROM pragma_index_list(t.name) WHERE origin = 'c') AS line
  FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name GLOB 'bench_*' GROUP BY t.name`;

/** The workload's tables, without the names that each tool makes up for keys and indexes. */
async function workloadSchema(url: string): Promise<string[]> {
  if (url.startsWith("sqlite:")) return (await query(url, SQLITE_SCHEMA)).map(({ line }) => String(line));
  const lines = await describeCatalog({ query: (text) => query(url, text) });
  return lines
    .filter((line) => /public\.bench_\d+\b/.test(line))
    .map((line) => line.replace(/^(constraint \w+\.\w+)\S+/, "$1").replace(/^index \S+(.* INDEX) \S+/, "index$1"))
    .sort();
}

/** One field on one history, as whole processes. */
export class Race {
  readonly #contenders: readonly Contender[];
  readonly #applied = new Map<Contender, string>();

  constructor(
    private readonly context: SuiteContext,
    private readonly field: Field,
    private readonly count: number,
  ) {
    this.#contenders = [field.limit, field.api, field.cli, ...field.peers];
  }

  /** Writes a contender's migrations, once, and gives it an empty database. */
  async enter(contender: Contender): Promise<{ dir: string; database: string; url: string }> {
    const [dir, database] = [this.#folderOf(contender), path.basename(this.#folderOf(contender))];
    if (fs.mkdirSync(dir, { recursive: true })) contender.write(dir, this.count);
    return { dir, database, url: await newDatabase(this.context.serverUrl, database) };
  }

  #folderOf(contender: Contender): string {
    return path.join(this.context.dir, `bench_${this.field.id}_${this.#contenders.indexOf(contender)}_${this.count}`);
  }

  /**
   * Applies the whole history, and checks that every run leaves the same schema.
   * `route` is another way to the server, and `cold` takes away the caches of transpiled files.
   */
  apply({ route, cold = false }: { route?: string; cold?: boolean } = {}): Promise<Medians> {
    let expected: string[] | undefined;
    const env = cold ? { JITI_REBUILD_FS_CACHE: "true", TSX_DISABLE_CACHE: "1" } : {};
    return interleavedMedians(this.#contenders, this.context.rounds, async (contender) => {
      const { dir, database, url } = await this.enter(contender);
      const command = contender.apply(route === undefined ? url : withDatabase(route, database), dir);
      const ms = await timeProcess(command, this.context.dir, env);
      const schema = await workloadSchema(url);
      const tables = schema.filter((line) => line.startsWith("table "));
      assert.equal(tables.length, Math.ceil((this.count * 2) / 5), contender.name);
      assert.deepEqual({ [contender.name]: schema }, { [contender.name]: (expected ??= schema) });
      this.#applied.set(contender, url);
      return ms;
    });
  }

  /** Runs on the databases that `apply` left. These runs are short and noisy, so there are more of them. */
  startUp(): Promise<Medians> {
    return interleavedMedians(this.#contenders, this.context.rounds * 5, (contender) =>
      timeProcess(contender.startUp(this.#applied.get(contender) ?? "", this.#folderOf(contender)), this.context.dir),
    );
  }

  print(columns: Readonly<Record<string, Medians>>): void {
    printTable(
      ["ms", ...Object.keys(columns)],
      this.#contenders.map((each) => [each.name, ...Object.values(columns).map((ms) => ms(each).toFixed(0))]),
    );
  }

  speedUpTargets(column: string, ms: Medians, goal: number): Target[] {
    const { api, cli, peers } = this.field;
    const fastest = peers.reduce((best, peer) => (ms(peer) < ms(best) ? peer : best));
    return [api, cli].map((fluens) => ({
      title: `${column}: ${fluens.name}, faster than ${fastest.name}`,
      measured: ms(fastest) / ms(fluens),
      bound: "at least",
      goal,
      unit: "×",
    }));
  }

  startUpTarget(ms: Medians): Target {
    const measured = ms(this.field.api) / ms(this.field.limit);
    return { title: "Start-up: up() and verify() over the limit", measured, bound: "at most", goal: 1.4, unit: "×" };
  }
}
