import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { decode, StockRecord } from "../src/domain/records";

void test("the README shows a valid record of each type", () => {
  const readme = fs.readFileSync(path.join(__dirname, "../README.md"), "utf8");
  const lines = /```json\n([^]*?)\n```/.exec(readme)?.[1]?.split("\n") ?? [];
  const types = lines.map((line) => decode(StockRecord, Buffer.from(line)).type);
  assert.deepEqual(types, ["movement", "correction"]);
});
