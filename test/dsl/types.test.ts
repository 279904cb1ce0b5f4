import fs from "node:fs";
import path from "node:path";
import { typeErrors } from "../support/compiler";

test("against the published declarations, right chains compile and wrong ones do not", async () => {
  const chains = fs.readFileSync(path.join(__dirname, "types/chains.ts"), "utf8");
  expect(await typeErrors({ "chains.ts": chains })).toBe("");
});
