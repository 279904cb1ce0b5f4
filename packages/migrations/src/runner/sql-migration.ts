import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { FluensMigration, type MigrationClass } from "../dsl/migration";
import { FluensError } from "../errors";
import { decodeSql } from "./decode-text";
import type { FileSnapshot } from "./load-module";

const DIRECTIVE = /^--[ \t]*fluens:[ \t]*(.*)$/gim;
const NO_TRANSACTION = /^transaction\s*=\s*false$/i;
const NEXT_STEP = /^next$/i;
const COMMENT_LINE = /^\s*--.*$/gm;
/** Files of tools that keep both directions in one. Run as written, they would undo themselves. */
const DOWN_SECTION = /^--[ \t]*(?:migrate:down\b|\+(?:goose|migrate)[ \t]+down\b|down[ \t]+migration[ \t]*$)/im;

interface SqlFile {
  readonly name: string;
  readonly steps: readonly string[];
  readonly transactional: boolean;
}

function refuse(message: string): never {
  throw new FluensError("invalid-migration", message);
}

function parse(path: string, bytes: Buffer): SqlFile {
  const [name, text] = [basename(path), decodeSql(bytes, path)];
  const steps: string[] = [];
  let [from, transactional] = [0, true];
  for (const { 0: line, 1: words = "", index } of text.matchAll(DIRECTIVE)) {
    if (NEXT_STEP.test(words.trim())) {
      steps.push(text.slice(from, index));
      from = index + line.length;
    } else if (!NO_TRANSACTION.test(words.trim())) {
      refuse(`${name} has the unknown line "${line}". Fluens reads "transaction = false" and "next".`);
    } else if (text.slice(0, index).replace(COMMENT_LINE, "").trim() !== "") {
      refuse(`"${line}" covers all of ${name}. Move it to the top.`);
    } else {
      transactional = false;
      // Like a class's statics, the header does not count in the checksum.
      steps.push(text.slice(from, index));
      from = index + line.length + (text.startsWith("\r\n", index + line.length) ? 2 : 1);
    }
  }
  steps.push(text.slice(from));
  return { name, steps: steps.filter((step) => step.trim() !== ""), transactional };
}

function recordSteps(migration: FluensMigration, { name, steps }: SqlFile): void {
  if (steps.length === 0) refuse(`${name} is empty. Save it or, if it is to do nothing, say so in a comment.`);
  for (const step of steps) migration.execute.sql(step, name);
}

/** A `.sql` file as a migration. Without a `.down.sql`, its down is where Umzug puts it: in `down/`, under its name. */
export function sqlMigration({ path, content }: FileSnapshot, downPath: string | undefined): MigrationClass {
  const up = parse(path, Buffer.from(content));
  if (up.steps.some((step) => DOWN_SECTION.test(step)))
    refuse(`${up.name} has a down section, which would run too. Move that into a .down.sql file of the same name.`);
  class Irreversible extends FluensMigration {
    static transaction = up.transactional;

    up(): void {
      recordSteps(this, up);
    }
  }
  const downFile = downPath ?? [join(dirname(path), "down", up.name)].find(existsSync);
  if (downFile === undefined) return Irreversible;
  const down = parse(downFile, readFileSync(downFile));
  if (up.transactional && !down.transactional)
    refuse(`"transaction = false" covers both directions. Put it at the top of ${up.name} too.`);
  return class extends Irreversible {
    down(): void {
      recordSteps(this, down);
    }
  };
}
