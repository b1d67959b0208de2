import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { newFolder } from "../support/database.js";

test("the packed client and link bundle for a browser, with nothing of the server", async () => {
  const folder = newFolder();
  const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8", stdio: "pipe" }).trim();
  // Before version 11, npm runs `prepare` despite --ignore-scripts, which would empty dist under the other tests.
  const manifest = JSON.parse(readFileSync("package.json", "utf8"));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  cpSync("dist", join(folder, "dist"), { recursive: true });
  const tarball = run("npm", "pack", folder, "--ignore-scripts", "--pack-destination", folder).split("\n").at(-1);

  for (const apollo of ["@apollo/client", "apollo-client-3"]) {
    const project = newFolder();
    const unpacked = join(project, "node_modules/tailwater");
    mkdirSync(unpacked, { recursive: true });
    run("tar", "-xzf", join(folder, tarball), "-C", unpacked, "--strip-components=1");
    // Only these are there to be found, so an import of ws or of the server's dependencies fails the build.
    for (const [name, source] of [["graphql"], ["graphql-ws"], ["@apollo/client", apollo]]) {
      const path = join(project, "node_modules", name);
      mkdirSync(dirname(path), { recursive: true });
      symlinkSync(resolve("node_modules", source ?? name), path);
    }

    for (const entry of ["tailwater/client", "tailwater/apollo"]) {
      const { metafile, warnings } = await build({
        stdin: { contents: `export * from "${entry}";`, resolveDir: project },
        bundle: true,
        format: "esm",
        platform: "browser",
        write: false,
        metafile: true,
      });
      const files = Object.keys(metafile.inputs);
      const folders = files.flatMap((file) => /tailwater\/dist\/(\w+)/.exec(file)?.[1] ?? []);
      expect(warnings).toEqual([]);
      expect([...new Set(folders)].sort()).toEqual(["client", "model"]);
      expect(files.some((file) => file.includes(`node_modules/${apollo}/`))).toBe(entry === "tailwater/apollo");
    }
  }
});
