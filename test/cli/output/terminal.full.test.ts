import { beforeEach, expect, test } from "vitest";
import { newFile } from "../../support/database.js";
import { announcedUrl, spawnCommand } from "../../support/process.js";
import { findOnPath, requireTool } from "../../support/tools.js";
import { fileWith, numbered, setUp } from "../support.js";

const HOSTILE = "\x1b[2J\x07\x7f\x9b\u202e\u2066";
const ESCAPED = "\\u001b[2J\\u0007\\u007f\\u009b\\u202e\\u2066";

const PYTHON = findOnPath("python3");
const RUN_ON_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
const onTerminal = (args: string[], options = {}) =>
  spawnCommand(args, { wrapper: [PYTHON, "-c", RUN_ON_TERMINAL], ...options });

beforeEach((context) => requireTool(context, "python3", PYTHON));

test("a terminal gets no control character from a topic, key, payload, reason or error", async () => {
  const { http, url } = await setUp();
  const topic = "t\u202e";
  await http.run('mutation { putConsumer(input: { name: "c", topics: [">"] }) { name } }');
  await http.publish({ topic, key: HOSTILE, payload: HOSTILE, close: true });
  const { deliveries } = await http.run('mutation { pull(consumer: "c") { deliveries { receipt } } }');
  await http.run(
    "mutation ($id: ID!, $reason: String) { nack(receipts: [$id], reason: $reason, retry: false) { ok } }",
    {
      id: deliveries[0].receipt,
      reason: HOSTILE,
    },
  );
  for (const [args, shown] of [
    [["tail", topic, "--from-start"], `t\\u202e  key=${ESCAPED}  "${ESCAPED}"`],
    [["tail", topic, "--from-start", "--json"], `"payload":"${ESCAPED}"`],
    [["consumers", "dead-letters", "c"], ESCAPED],
    [["publish", topic, "1"], '"t\\u202e" is closed'],
  ]) {
    const { stdout } = await onTerminal([...args, "--url", url]).exited;
    expect(stdout).toContain(shown);
    expect(stdout.replaceAll("\r\n", "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  }
});

test("on a terminal the log is readable", async () => {
  const broker = onTerminal(["serve", "--port", "0", "--db", newFile().db], { env: { ...process.env, NO_COLOR: "1" } });
  await announcedUrl(broker);
  expect(broker.output.stdout).toMatch(/^\[\d{4}-[^\]]*\] INFO: Tailwater is ready: open http/);
});

test("on a terminal, progress is one line that is wiped at the end", async () => {
  const { url } = await setUp();
  const file = fileWith(numbered(2500).join("\n"));
  const { stdout } = await onTerminal(["publish", "--url", url, "t", "--file", file]).exited;
  expect(stdout).toContain("\r\x1b[K2000 messages so far");
  expect(stdout.split("\r\x1b[K").at(-1)).toMatch(/^Published 2500 messages to t \(ids \d+ to \d+\)\.\r\n$/);
});
