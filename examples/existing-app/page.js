// Bundles the page in memory, as a real application's build step would on disk.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const entryPoints = [fileURLToPath(new URL("main.tsx", import.meta.url))];
const { outputFiles } = await build({ entryPoints, write: false, bundle: true, format: "esm", jsx: "automatic" });
const read = (name) => readFileSync(new URL(name, import.meta.url));
const FILES = new Map([
  ["/", { type: "text/html", body: read("index.html") }],
  ["/style.css", { type: "text/css", body: read("style.css") }],
  ["/main.js", { type: "text/javascript", body: outputFiles[0].contents }],
]);

/** False if the request is for something else. */
export function servePage(request, response) {
  const file = FILES.get(request.url);
  if (file) response.writeHead(200, { "content-type": file.type }).end(file.body);
  return file !== undefined;
}
