import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Slugger from "github-slugger";
import { marked } from "marked";
import { expect, test } from "vitest";
import { newFolder } from "../support/database.js";
import { ALL_PAGES, MANUAL } from "./pages.js";

function tokensIn(page: string, ...types: string[]) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** As GitHub makes them. */
function anchorsIn(page: string) {
  const slugger = new Slugger();
  return tokensIn(page, "heading").map(({ text }) => slugger.slug(text));
}

/** Links to files, which leaves out those with a scheme. */
function linksIn(page: string) {
  return tokensIn(page, "link", "image")
    .filter(({ href }) => !URL.canParse(href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#");
      return { href, file: path ? join(dirname(page), path) : page, anchor };
    });
}

const resolves = ({ file, anchor }) => existsSync(file) && (anchor === undefined || anchorsIn(file).includes(anchor));

const brokenLinksIn = (page: string) =>
  linksIn(page)
    .filter((link) => !resolves(link))
    .map(({ href }) => href);

test.each(ALL_PAGES)("each link in %s leads to a file, and to a heading if it names one", (page) => {
  expect(brokenLinksIn(page)).toEqual([]);
});

test("a missing file, image or heading is found, also from a table", () => {
  const page = join(newFolder(), "page.md");
  const lines = [
    "# The `ttl`: a limit",
    "[fine](#the-ttl-a-limit) [fine](page.md) [file](gone.md) ![image](gone.png) `[code](ignored.md)`",
    "| a |\n| - |\n| [heading](page.md#comment) |",
    "```sh\n# comment\n```",
  ];
  writeFileSync(page, lines.join("\n\n"));
  expect(brokenLinksIn(page)).toEqual(["gone.md", "gone.png", "page.md#comment"]);
});

test("the index lists every page of the manual", () => {
  const listed = ["docs/README.md", ...linksIn("docs/README.md").map(({ file }) => file)];
  expect(MANUAL.filter((page) => !listed.includes(page))).toEqual([]);
});

test("each page that a help text, an error or a comment names exists", () => {
  const named = ["src", "bench", "torture", "scripts"]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
    .filter((path) => /\.(js|tsx?)$/.test(path))
    .flatMap((path) => [...readFileSync(path, "utf8").matchAll(/\b(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)])
    .map(([, file, anchor]) => ({ file, anchor }));
  expect(named).not.toEqual([]);
  expect(named.filter((link) => !resolves(link))).toEqual([]);
});
