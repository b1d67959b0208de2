import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { spawnCommand } from "../../support/process.js";
import { jsonLines, linesOf, setUp } from "../support.js";

test.each(["publish", "tail", "consume", "topics", "consumers seek", "policy set", "relay webhook", "relay outbox"])(
  "the help of %s has an example, and not the token",
  async (name) => {
    const env = { ...process.env, TAILWATER_TOKEN: "s3cret" };
    const { code, stdout } = await spawnCommand([...name.split(" "), "--help"], { env }).exited;
    expect(stdout).toMatch(new RegExp(`Examples?:\n  tailwater ${name} `));
    expect([code, stdout.includes("TAILWATER_URL"), stdout.includes("s3cret")]).toEqual([0, true, false]);
  },
);

test.each([["publish", "t", "1"], ["tail", "t"], ["consume", "c", "--", "true"], ["topics"]])(
  "%s tells of an unreachable broker in one line, without secrets",
  async (name, ...args) => {
    const { url, stop } = await setUp();
    await stop();
    const secretUrl = `${url.replace("//", "//me:s3cret@")}?access_token=s3cret`;
    const { code, stdout, stderr } = await spawnCommand([name, "--url", secretUrl, "--token", "s3cret", ...args])
      .exited;
    expect([code, stdout, stderr.includes("s3cret")]).toEqual([3, "", false]);
    expect(linesOf(stderr)).toEqual([expect.stringMatching(/Cannot reach .*"tailwater serve", or check --url/)]);
  },
);

test("a port that never answers is given up on", async () => {
  const silent = createServer((socket) => socket.on("error", () => {}).resume());
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void silent.close());
  const url = `http://127.0.0.1:${silent.address().port}`;
  const { code, stderr } = await spawnCommand(["topics", "--url", url, "--timeout", "100ms"]).exited;
  expect([code, linesOf(stderr)]).toEqual([3, [expect.stringContaining("no answer")]]);
});

test.each([
  [["tail", "t", "--since", "yesterday-ish"], 2, /--since/],
  [["tail", "t", "--filter", "state=done"], 2, /payload/],
  [["topics", "--tokn=s3cret"], 2, /unknown option '--tokn'(?!.*s3cret)/],
  [["publish", "t", "--file", "missing.json"], 2, /no such file/],
  [["consumers", "redrve", "c"], 2, /No such subcommand/],
  [["consumers", "discard", "c"], 2, /--all/],
  [["consume", "c", "--", "true"], 4, /--topics/],
  [["topics", "delete", "t"], 4, /no topic "t"/],
])("%j exits with %i and one line on stderr", async (args, exitCode, cause) => {
  const { code, stdout, stderr } = await (await setUp()).run(args);
  expect([code, stdout, linesOf(stderr)]).toEqual([exitCode, "", [expect.stringMatching(cause)]]);
});

test("variables stand in for flags, and a flag wins", async () => {
  const { url, stored } = await setUp();
  const env = {
    ...process.env,
    TAILWATER_URL: url,
    TAILWATER_JSON: "true",
    TAILWATER_KEY: "a",
    TAILWATER_HEADER: "h=1",
  };
  const { stdout } = await spawnCommand(["publish", "t", "1", "--key", "b"], { env }).exited;
  expect(jsonLines(stdout)).toMatchObject([{ published: 1 }]);
  expect(await stored("key headers")).toEqual([{ key: "b", headers: { h: "1" } }]);
});
