import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import ts from "typescript";
import { expect, test } from "vitest";

/** Each folder of src, with the others that it may import. One may name only those before it. */
const LAYERS = {
  model: [],
  runtime: ["model"],
  rules: ["model"],
  store: ["model", "runtime", "rules"],
  broker: ["model", "runtime", "rules", "store"],
  graphql: ["model", "runtime", "rules", "broker"],
  webhooks: ["model"],
  server: ["model", "runtime", "broker", "graphql", "webhooks"],
  client: ["model"],
  "graphql-ws": ["client"],
  embedded: ["model", "runtime", "broker", "graphql", "server", "client"],
  relays: ["model", "webhooks", "client"],
  cli: ["model", "webhooks", "client", "relays"],
  console: ["model", "client"],
  "index.ts": ["model", "runtime", "broker", "server", "client", "embedded"],
};
/** Files that may reach further, and what they may reach. */
const EXCEPTIONS = [
  [/^cli\/commands\/(serve\/.+|token\/.+|copy|backup\/.+)\.ts$/, /^(runtime|store|broker|server)\//],
  [/^relays\/outbox\//, /^store\/(file-path|postgres\/(connection\/target|libpq\/\w+))\.ts$/],
  [/^relays\/outbox\//, /^store\/sqlite\/driver\.ts$/],
];
/** Folders that may not import these packages. */
const BANNED_PACKAGES = [
  [/^(model|rules|console|client(?!\/socket\/node\.ts))\//, /^(node:|ws$)/],
  // Litestream's API is HTTP on a Unix socket.
  [/^(model|runtime|rules|store(?!\/sqlite\/litestream\/control-socket\.ts)|broker)\//, /^(ws$|node:(http|net)$)/],
  [/^(model(?!\/event-types\/)|runtime|rules|store|broker)\//, /^graphql/],
  [/^(?!store\/|relays\/)/, /^(pg|better-sqlite3)$/],
];

const files = readdirSync("src", { recursive: true }).filter((name) => /\.tsx?$/.test(name));
const layerOf = (file: string) => file.split("/")[0];
const imports = files.flatMap((from) =>
  ts.preProcessFile(readFileSync(join("src", from), "utf8")).importedFiles.map(({ fileName }) => {
    const isOurs = fileName.startsWith(".");
    return { from, isOurs, to: isOurs ? join(dirname(from), fileName).replace(/\.js$/, ".ts") : fileName };
  }),
);
const matchesAny = (rules, { from, to }) => rules.some(([source, target]) => source.test(from) && target.test(to));

test("every folder of src is a layer, and layers name only those before them", () => {
  const names = Object.keys(LAYERS);
  expect([...new Set(files.map(layerOf))].sort()).toEqual(names.toSorted());
  for (const [index, name] of names.entries())
    expect(names.slice(0, index)).toEqual(expect.arrayContaining(LAYERS[name]));
});

test("imports point one way", () => {
  const crossing = imports.filter(({ from, to, isOurs }) => isOurs && layerOf(from) !== layerOf(to));
  const wrong = crossing.filter(
    (edge) => !LAYERS[layerOf(edge.from)].includes(layerOf(edge.to)) && !matchesAny(EXCEPTIONS, edge),
  );
  expect(crossing.length).toBeGreaterThan(100);
  expect(wrong).toEqual([]);
});

test("Node, GraphQL, sockets and databases stay in their layers", () => {
  expect(imports.filter((edge) => !edge.isOurs && matchesAny(BANNED_PACKAGES, edge))).toEqual([]);
});

test("the client leaves out the reading of types, which browsers have no use for", () => {
  const fromClient = imports.filter(({ from }) => /^(client|model(?!\/event-types\/))\//.test(from));
  expect(fromClient.filter(({ to }) => to.startsWith("model/event-types/"))).toEqual([]);
});

test("docs/architecture.md lists the same folders, in the same order", () => {
  const [, layout] = /## Layout\n(.*?)\n##/s.exec(readFileSync("docs/architecture.md", "utf8"));
  const listed = [...layout.matchAll(/^\| `([\w-]+)`/gm)].map(([, name]) => name);
  expect([...listed, "index.ts"]).toEqual(Object.keys(LAYERS));
});
