import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import type { Plugin } from "vitest/config";

const REFERENCE = '"./writer-thread.js", import.meta.url';
const BUNDLE = resolve(".cache/writer-thread.js");
const REUSED_WORKER = "/test/support/vitest/reused-worker.ts";

/**
 * Runs SQLite's writer thread from the source. A thread cannot load TypeScript, and a loader would have to start anew
 * for each broker, so the thread gets one bundle, which is made again whenever a file in it changes.
 */
export function writerThreadFromSource({ reusesThreads }): Plugin {
  return {
    name: "writer-thread-from-source",
    async transform(code, id) {
      if (!id.includes("/src/") || !code.includes(REFERENCE)) return;
      const { outputFiles, metafile } = await build({
        entryPoints: [resolve(dirname(id), "writer-thread.ts")],
        bundle: true,
        format: "esm",
        platform: "node",
        packages: "external",
        metafile: true,
        write: false,
      });
      for (const input of Object.keys(metafile.inputs)) this.addWatchFile(resolve(input));
      // By a rename, since another run may be reading it.
      mkdirSync(dirname(BUNDLE), { recursive: true });
      writeFileSync(`${BUNDLE}.${process.pid}`, outputFiles[0].contents);
      renameSync(`${BUNDLE}.${process.pid}`, BUNDLE);
      const bundled = code.replace(REFERENCE, JSON.stringify(pathToFileURL(BUNDLE)));
      return { code: reusesThreads ? bundled.replace("node:worker_threads", REUSED_WORKER) : bundled, map: null };
    },
  };
}
