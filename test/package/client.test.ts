// tailwater-client, alone in an empty project.
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { spawnBroker } from "../support/process.js";
import { launchChromium } from "../support/programs/chromium.js";
import { checkTypes, newProject, packClient, ROOT, run, runModule } from "./support.js";

const project = newProject();
const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

beforeAll(async () => {
  await run(project, "npm", "install", "--no-audit", await packClient(project));
});

test("it installs four small packages, with nothing native, no install script and none of the broker", () => {
  const installed = Object.entries(readJson(project, "package-lock.json").packages).filter(([path]) => path !== "");
  const names = installed.map(([path]) => path.replace("node_modules/", ""));
  expect(names).toEqual(["graphql", "graphql-ws", "tailwater-client", "ws"]);
  expect(installed.filter(([, { hasInstallScript }]) => hasInstallScript)).toEqual([]);

  const modules = join(project, "node_modules");
  const files = readdirSync(modules, { recursive: true }).filter((path) => statSync(join(modules, path)).isFile());
  expect(files.filter((path) => /\.(node|wasm|gyp)$/.test(path))).toEqual([]);
  expect(readdirSync(join(modules, "tailwater-client/dist"))).toEqual(["client", "commonjs", "graphql-ws", "model"]);
  const bytes = files.reduce((sum, path) => sum + statSync(join(modules, path)).size, 0);
  console.log(`tailwater-client installs ${names.length} packages, of ${(bytes / 1e6).toFixed(1)} MB.`);
  expect(bytes).toBeLessThan(4e6);
});

test("its version and ranges are the root's, and it uses the application's graphql", () => {
  const { version, dependencies, peerDependencies } = readJson(ROOT, "package.json");
  expect(readJson(project, "node_modules/tailwater-client/package.json")).toMatchObject({
    version,
    dependencies: { "graphql-ws": dependencies["graphql-ws"], ws: dependencies.ws },
    peerDependencies: { graphql: dependencies.graphql, ...peerDependencies },
    peerDependenciesMeta: { "@opentelemetry/api": { optional: true } },
  });
});

test("in Node it publishes and subscribes, and resumable loads", async () => {
  const { url } = await spawnBroker();
  const program = `
    import { resumable } from "tailwater-client/graphql-ws";
    import { roundTrip } from "./round-trip.mjs";
    console.log(...(await roundTrip(process.argv[1])));`;
  expect(await runModule(project, program, url)).toBe("stored live");
});

test("bundled for a browser it takes nothing of Node's, and publishes and subscribes there", async (context) => {
  // For this platform, esbuild fails at an import of one of Node's modules.
  const { outputFiles, metafile } = await build({
    absWorkingDir: project,
    entryPoints: ["round-trip.mjs"],
    platform: "browser",
    globalName: "app",
    bundle: true,
    minify: true,
    metafile: true,
    write: false,
  });
  const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const packages = new Set(bundled.flatMap((path) => /^node_modules\/([^/]+)/.exec(path)?.[1] ?? []));
  console.log(`The bundle is ${Math.round(gzipSync(outputFiles[0].contents).length / 1000)} kB, gzipped.`);
  expect([...packages].sort()).toEqual(["graphql", "graphql-ws", "tailwater-client"]);

  const { url } = await spawnBroker();
  const site = createServer((_, response) => response.setHeader("content-type", "text/html").end("<title>App</title>"));
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());
  const browser = await launchChromium(context);
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${site.address().port}`);
  await page.addScriptTag({ content: outputFiles[0].text });
  expect(await page.evaluate((url) => app.roundTrip(url), url)).toEqual(["stored", "live"]);
});

test("its types need none of Node's", async () => {
  const program = `
    import { createClient } from "tailwater-client";
    // @ts-expect-error
    createClient().publish({ topic: 1 });`;
  writeFileSync(join(project, "page.ts"), program);
  expect(await checkTypes(project, "--module esnext --moduleResolution bundler page.ts")).toBe("");
});
