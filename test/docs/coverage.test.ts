import path from "node:path";
import { FIGURES, TESTED_ELSEWHERE, TESTED_ONE_BY_ONE } from "./coverage";
import { blocks, parsed, read, spans } from "./pages";

test("every block is TypeScript, shell, a figure, or has a test of its own", () => {
  const others = blocks.filter(({ language }) => language !== "ts" && language !== "sh");
  const found = others.map(({ section, language }) => `${section}: ${language}`);
  expect(found.toSorted()).toEqual([...TESTED_ONE_BY_ONE, ...TESTED_ELSEWHERE, ...FIGURES].toSorted());
});

test("every error code is explained", () => {
  const union = /type FluensErrorCode =([^;]+)/.exec(read("packages/migrations/src/errors.ts"))![1]!;
  const explained = spans.filter(({ section }) => section === "docs/running.md: Errors").map(({ code }) => `"${code}"`);
  expect(explained).toEqual(expect.arrayContaining(union.match(/".+?"/g)!));
});

test("every link to a heading finds it", () => {
  const anchorOf = (heading: string) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = [...parsed].flatMap(([page, { links }]) =>
    links.flatMap((link) => {
      const [file, anchor] = link.split("#");
      if (anchor === undefined || link.startsWith("http")) return [];
      const target = parsed.get(file ? path.posix.join(path.dirname(page), file) : page);
      return target?.headings.map(anchorOf).includes(anchor) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
