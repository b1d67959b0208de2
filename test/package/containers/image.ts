// Follows the Dockerfile's steps with no container engine. A stage is a folder, which bwrap makes the root. The base
// image is stood in for by this machine's Debian and a Node of the image's version.
import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { findOnPath } from "../../support/tools.js";
import { ROOT, run } from "../support.js";

/** A node program that has npm beside it. */
export const IMAGE_NODE = process.env.TAILWATER_TEST_IMAGE_NODE ?? process.execPath;
const NODE_PREFIX = dirname(dirname(realpathSync(IMAGE_NODE)));

export interface Image {
  root: string;
  env: Record<string, string>;
  user: string;
  workdir: string;
  volumes: string[];
  ports: string[];
  entrypoint: string[];
  cmd: string[];
  healthcheck: string[];
}

/** What bwrap needs to make the image's files the root, read-only or not. */
export function rootArguments({ root }: Image, bind: "--bind" | "--ro-bind") {
  return [
    ...[bind, root, "/"],
    ...machineFolders().flatMap((folder) => ["--ro-bind", folder, folder]),
    ...[bind, join(root, "usr/local"), "/usr/local"],
    ...["--ro-bind", NODE_PREFIX, "/opt/node", "--dev", "/dev", "--proc", "/proc", "--die-with-parent"],
  ];
}

const machineFolders = () => ["/usr", "/bin", "/lib", "/lib64", "/etc"].filter(existsSync);

/** Gives each stage by its name, and the last as `default`. */
export async function buildImages(folder: string) {
  const text = readFileSync(join(ROOT, "Dockerfile"), "utf8").replace(/^#.*/gm, "");
  const images: Record<string, Image> = {};
  for (const [, instruction, rest] of text.matchAll(/^(\S+) *(.*)/gm)) {
    if (instruction === "FROM") {
      const [, base, name] = /^(\S+) AS (\S+)$/.exec(rest);
      images.default = images[name] = await startStage(join(folder, name), images[base] ?? base);
    } else if (instruction in STEPS) await STEPS[instruction](images.default, rest, images);
    else throw new Error(`This test cannot follow ${instruction}.`);
  }
  return images;
}

async function startStage(root: string, base: Image | string): Promise<Image> {
  if (typeof base !== "string") {
    await run(ROOT, "cp", "-a", base.root, root);
    return { ...structuredClone(base), root };
  }
  const version = await run(ROOT, IMAGE_NODE, "--version");
  if (!base.startsWith(`node:${Number.parseInt(version.slice(1), 10)}-`))
    throw new Error(`The base is ${base}, and TAILWATER_TEST_IMAGE_NODE is Node ${version}.`);
  const folders = [...machineFolders(), "usr/local/bin", "opt/node", "dev", "proc", "tmp", "sys/fs/cgroup"];
  for (const path of folders) mkdirSync(join(root, path), { recursive: true });
  for (const name of ["node", "npm"]) symlinkSync(`/opt/node/bin/${name}`, join(root, "usr/local/bin", name));
  const env = { PATH: "/usr/local/bin:/usr/bin:/bin" };
  return { root, env, user: "0:0", workdir: "/", volumes: [], ports: [], entrypoint: [], cmd: [], healthcheck: [] };
}

const STEPS: Record<string, (image: Image, rest: string, images: Record<string, Image>) => unknown> = {
  USER: (image, user) => Object.assign(image, { user }),
  VOLUME: (image, path) => image.volumes.push(path),
  EXPOSE: (image, port) => image.ports.push(port),
  ENV: (image, pairs) => Object.assign(image.env, Object.fromEntries(pairs.split(" ").map((pair) => pair.split("=")))),
  ENTRYPOINT: (image, json) => Object.assign(image, { entrypoint: JSON.parse(json), cmd: [] }),
  CMD: (image, json) => Object.assign(image, { cmd: JSON.parse(json) }),
  HEALTHCHECK: (image, rest) => Object.assign(image, { healthcheck: JSON.parse(rest.split(" CMD ")[1]) }),
  WORKDIR(image, workdir) {
    mkdirSync(join(image.root, workdir), { recursive: true });
    image.workdir = workdir;
  },
  async COPY(image, rest, images) {
    const [, from, list] = /^(?:--from=(\S+) )?(.*)/.exec(rest);
    const sources = list.split(" ");
    const target = sources.pop();
    for (const source of sources) {
      const path = from === undefined ? inContext(source) : await inImage(images[from] ?? from, source);
      const to = join(image.root, resolve(image.workdir, target), target.endsWith("/") ? basename(source) : "");
      cpSync(path, to, { recursive: true, verbatimSymlinks: true });
    }
  },
  RUN(image, script) {
    // This user's home has npm's settings and cache.
    const home = ["--bind", homedir(), homedir(), "--chdir", image.workdir];
    const env = Object.entries(image.env).flatMap((pair) => ["--setenv", ...pair]);
    return run(ROOT, "bwrap", ...rootArguments(image, "--bind"), ...home, ...env, ...asUser(image), "sh", "-c", script);
  },
};

export function asUser({ user }: Pick<Image, "user">) {
  const [uid, gid] = user.split(":");
  return ["setpriv", `--reuid=${uid}`, `--regid=${gid}`, "--clear-groups", "--no-new-privs"];
}

function inContext(source: string) {
  const allowed = readFileSync(join(ROOT, ".dockerignore"), "utf8").match(/(?<=^!).*/gm);
  if (!allowed.some((path) => `${source}/`.startsWith(`${path}/`))) throw new Error(`.dockerignore hides ${source}.`);
  return join(ROOT, source);
}

/** Of another project's image, this machine has only the program, which must be of the same series. */
async function inImage(image: Image | string, source: string) {
  if (typeof image !== "string") return join(image.root, source);
  const program = realpathSync(findOnPath(basename(source)));
  const [series] = /\d+\.\d+\./.exec(await run(ROOT, program, "version"));
  if (!image.includes(`:${series}`)) throw new Error(`The Dockerfile has ${image}, and this machine has ${series}x.`);
  return program;
}
