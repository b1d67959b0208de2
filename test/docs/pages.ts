import { readdirSync } from "node:fs";

const markdownIn = (folder: string, options = {}) =>
  readdirSync(folder, options)
    .filter((name) => name.endsWith(".md"))
    .map((name) => (folder === "." ? name : `${folder}/${name}`));

/** Paths from the repository's root. */
export const MANUAL = markdownIn("docs", { recursive: true });
export const ALL_PAGES = [...markdownIn("."), ...MANUAL, ...markdownIn("examples", { recursive: true })];
