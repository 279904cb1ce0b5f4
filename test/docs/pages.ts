import fs from "node:fs";
import path from "node:path";
import MarkdownIt from "markdown-it";
import { repositoryRoot } from "../support/project";

export interface Example {
  readonly page: string;
  /** The page and the heading above it, as `docs/dsl.md: Rows`. */
  readonly section: string;
  /** The page and the line, as `docs/dsl.md:12`. */
  readonly place: string;
  readonly language: string;
  readonly code: string;
}

export function read(file: string): string {
  return fs.readFileSync(path.join(repositoryRoot, file), "utf8");
}

function filesUnder(folder: string, extension: string): string[] {
  return fs.readdirSync(path.join(repositoryRoot, folder), { withFileTypes: true }).flatMap((entry) => {
    const file = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return /^(node_modules|\..*)$/.test(entry.name) ? [] : filesUnder(file, extension);
    return file.endsWith(extension) ? [file] : [];
  });
}

/** A package's README is a copy of the root's, made when it is packed. */
export const pages = ["README.md", "CHANGELOG.md", ...filesUnder("docs", ".md"), ...filesUnder("samples", ".md")];

function parse(page: string) {
  const found = { blocks: [] as Example[], spans: [] as Example[], headings: [] as string[], links: [] as string[] };
  const tokens = new MarkdownIt().parse(read(page), {});
  let line = 0;
  for (const [index, { type, map, info, content, children }] of tokens.entries()) {
    if (map) line = map[0] + 1;
    if (tokens[index - 1]?.type === "heading_open") found.headings.push(content.replaceAll("`", ""));
    const where = { page, section: `${page}: ${found.headings.at(-1)}`, place: `${page}:${line}` };
    if (type === "fence" || type === "code_block") found.blocks.push({ ...where, language: info, code: content });
    for (const child of children ?? []) {
      if (child.type === "code_inline") found.spans.push({ ...where, language: "", code: child.content });
      if (child.type === "link_open") found.links.push(String(child.attrGet("href")));
    }
  }
  return found;
}

export const parsed = new Map(pages.map((page) => [page, parse(page)]));
export const blocks = [...parsed.values()].flatMap((page) => page.blocks);
export const spans = [...parsed.values()].flatMap((page) => page.spans);

/** The code of one section's block in a language, or of a later one there. */
export function codeOf(section: string, language: string, index = 0): string {
  const block = blocks.filter((block) => block.section === section && block.language === language)[index];
  if (!block) throw new Error(`"${section}" has no ${language} block number ${index + 1}.`);
  return block.code;
}

/** What follows each `@example` in the packages' doc comments. */
export function commentExamples(): Example[] {
  const packages = fs.readdirSync(path.join(repositoryRoot, "packages"));
  return packages
    .flatMap((name) => filesUnder(`packages/${name}/src`, ".ts"))
    .flatMap((page) => {
      const source = read(page);
      return [...source.matchAll(/@example\b([^]*?)(?=\*\/|\n *\* @)/g)].map((match) => ({
        page,
        section: page,
        place: `${page}:${source.slice(0, match.index).split("\n").length}`,
        language: "ts",
        code: match[1]!.replaceAll(/^ *\* ?/gm, "").trim(),
      }));
    });
}
