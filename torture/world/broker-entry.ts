import { join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build, type Plugin } from "esbuild";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The entry names `src` for its types, and runs on the same files in `dist`. */
const useBuiltPackage: Plugin = {
  name: "use-built-package",
  setup: (bundler) =>
    bundler.onResolve({ filter: /\/src\// }, ({ path, resolveDir }) => {
      const built = join(ROOT, "dist", relative(join(ROOT, "src"), resolve(resolveDir, path)));
      return { path: pathToFileURL(built).href, external: true };
    }),
};

/** Compiles the brokers' entry once, since a TypeScript loader would slow each of a thousand starts. Gives its path. */
export async function compileBrokerEntry(folder: string): Promise<string> {
  const outfile = join(folder, "broker.mjs");
  const entryPoints = [join(ROOT, "torture/broker/main.ts")];
  await build({ entryPoints, outfile, bundle: true, format: "esm", platform: "node", plugins: [useBuiltPackage] });
  return outfile;
}
