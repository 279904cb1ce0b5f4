import { scriptMigrations } from "@fluens/migrations";
import { postgresDialect } from "@fluens/migrations-postgres";
import { runCli } from "../support/processes";
import { createProject } from "../support/project";
import { createMigrationsFolder, creatingSource, expectRefusal } from "./fixtures";

const BOM = "\uFEFF";
const SQL = "-- fluens: transaction = false\nCREATE TABLE a (n text DEFAULT 'café\ncrème');\n";
const utf16 = (text: string) => Buffer.from(text, "utf16le");
const crlf = (text: string) => text.replaceAll("\n", "\r\n");

function scriptOf(files: Record<string, string | Buffer>) {
  return scriptMigrations({ dialect: postgresDialect, migrations: createMigrationsFolder(files).dir });
}

async function checksumOf(files: Record<string, string | Buffer>) {
  return /'[\da-f]{64}'/.exec(await scriptOf(files))![0];
}

test("a file of SQL has one checksum however it was saved, and whatever lies beside it", async () => {
  const clean = await checksumOf({ "1_a.sql": SQL });
  const litter = ["1_a.sql~", "#1_a.sql#", "._1_a.sql", "1_a.sql.orig", "1_a.sql:Zone.Identifier", "~$1_a.ts"];
  for (const files of [
    { "1_é #%41?.SQL": BOM + crlf(SQL) },
    { "1_a.sql": utf16(BOM + crlf(SQL)) },
    { "1_a.sql": SQL.replace("\n", "\r\n") },
    { "1_\u00e9.up.sql": SQL, "1_e\u0301.down.sql": "DROP TABLE a" },
    { "1_a.sql": SQL, ...Object.fromEntries(litter.map((name) => [name, creatingSource("b")])) },
  ] as Record<string, string | Buffer>[])
    expect(await checksumOf(files)).toBe(clean);
});

test.each<[string, string | Buffer, RegExp]>([
  ["1_a.sql", utf16(SQL.replaceAll(/[éè]/g, "e")), /UTF-16 with no byte-order mark/],
  ["1_a.sql", Buffer.from(SQL, "latin1"), /not valid UTF-8/],
  ["1_a.sql ", SQL, /a space or a dot after it/],
  [" 1_a.sql", SQL, /a space before it/],
  ["a.ts", utf16(BOM + creatingSource("a")), /no number/],
  ["a.js", `${BOM}exports.up = () => {};`, /no number/],
])("%j is refused with its cause, not skipped (%#)", async (name, content, message) => {
  await expectRefusal(scriptOf({ [name]: content }), "invalid-migration", message);
});

test("ES modules load without a warning in a CommonJS package, from a config saved on Windows", async () => {
  const { dir } = createProject({
    "package.json": '{ "type": "commonjs" }',
    "fluens.config.TS": utf16(BOM + crlf('export default {\n  migrations: "é #%41?",\n};\n')),
    "é #%41?/1_a.js": creatingSource("a"),
    "é #%41?/2_b.cjs": creatingSource("b"),
  });
  const { stdout, stderr } = await runCli(["sql", "--dialect", "postgres"], { cwd: dir });
  expect(stderr).toBe("");
  expect(stdout).toMatch(/CREATE TABLE "a"[^]*CREATE TABLE "b"/);
});
