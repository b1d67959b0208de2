// Bundles the feed in memory, and serves it on loopback.
import { fileURLToPath } from "node:url";
import { context } from "esbuild";

const { TAILWATER_URL = "http://127.0.0.1:4000", PORT = "4001" } = process.env;
const folder = fileURLToPath(new URL(".", import.meta.url));
const bundler = await context({
  absWorkingDir: folder,
  entryPoints: ["main.tsx"],
  outdir: ".",
  write: false,
  bundle: true,
  format: "esm",
  jsx: "automatic",
  define: { TAILWATER_URL: JSON.stringify(TAILWATER_URL) },
});
const { port } = await bundler.serve({ host: "127.0.0.1", port: Number(PORT), servedir: "." });
console.log(`The feed is at http://127.0.0.1:${port}/`);
