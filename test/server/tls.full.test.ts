import { createPrivateKey } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:https";
import { connect } from "node:net";
import { dirname } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readKeyPair } from "../../src/server/tls.js";
import { fileWith, jsonLines, printed } from "../cli/support.js";
import { newFile } from "../support/database.js";
import { openEmbedded } from "../support/embedded.js";
import { spawnCommand } from "../support/process.js";
import { newCertificate } from "../support/programs/certificates.js";
import { SECRET, tokenFor } from "../support/tokens.js";

/** The response to a GET on a new connection that trusts only this certificate. */
async function getTrusting(ca: Buffer, url: string, headers = {}) {
  const request = get(url, { ca, headers, agent: false });
  onTestFinished(() => void request.destroy());
  const [response] = await once(request, "response");
  return response.on("error", () => {}).setEncoding("utf8");
}

async function readUntil(response, text: string) {
  for await (const chunk of response.iterator({ destroyOnReturn: false })) if (chunk.includes(text)) return;
  throw new Error(`The stream ended without ${text}.`);
}

test("HTTPS, SSE and our command over WSS work, and SIGHUP swaps the certificate under open streams", async (context) => {
  const [files, next] = [newCertificate(context), newCertificate(context, "next")];
  const [ca, nextCa] = [files, next].map(({ tlsCert }) => readFileSync(tlsCert));
  const flags = ["--port", "0", "--db", newFile().db, "--tls-cert", files.tlsCert, "--tls-key", files.tlsKey];
  const broker = spawnCommand(["serve", ...flags, "--jwt-secret", SECRET]);
  await printed(broker, "stdout", "\n");
  const url = `https://127.0.0.1:${jsonLines(broker.output.stdout)[0].port}`;
  const token = await tokenFor("root", { admin: true });
  const publish = (payload, trusted?) =>
    spawnCommand(["publish", "--url", url, "--token", token, "t", payload], {
      env: { ...process.env, NODE_EXTRA_CA_CERTS: trusted },
    }).exited;

  expect(broker.output.stdout).toContain(`${url}/graphql`);
  const events = await getTrusting(ca, `${url}/events?topic=t&access_token=${token}`, {
    accept: "text/event-stream",
    origin: url,
  });
  expect(await publish('"first"', files.tlsCert)).toMatchObject({ code: 0 });
  await readUntil(events, '"first"');
  expect(await publish("1")).toMatchObject({ code: 3, stderr: expect.stringMatching(/self.signed certificate/) });
  await expect(fetch(`${url.replace("https", "http")}/healthz`)).rejects.toThrow();

  // Half of a renewal: the new certificate with the old key.
  copyFileSync(next.tlsCert, files.tlsCert);
  broker.child.kill("SIGHUP");
  await printed(broker, "stderr", "\n");
  expect(jsonLines(broker.output.stderr)).toMatchObject([
    { msg: expect.stringMatching(/old certificate stays.*not the key/) },
  ]);
  expect((await getTrusting(ca, `${url}/healthz`)).statusCode).toBe(200);

  copyFileSync(next.tlsKey, files.tlsKey);
  broker.child.kill("SIGHUP");
  await printed(broker, "stdout", "reloaded");
  expect((await getTrusting(nextCa, `${url}/healthz`)).statusCode).toBe(200);
  expect(await publish('"second"', next.tlsCert)).toMatchObject({ code: 0 });
  await readUntil(events, '"second"');
});

async function silentSocket(url: string) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  return { closed: new Promise((resolve) => socket.resume().once("close", resolve)) };
}

test("an embedded broker takes PEM text, and its stop does not wait for a handshake", async (context) => {
  const [tlsCert, tlsKey] = Object.values(newCertificate(context)).map((path) => readFileSync(path, "utf8"));
  const { url, stop } = await (await openEmbedded()).listen({ port: 0, tlsCert, tlsKey, authTimeout: "4m" });
  const { closed } = await silentSocket(url);
  expect((await getTrusting(tlsCert, `${url}/readyz`)).statusCode).toBe(200);
  await Promise.all([stop(), closed]);
});

test("a handshake that is not finished in time is dropped", async (context) => {
  const { url } = await (await openEmbedded()).listen({ port: 0, ...newCertificate(context), authTimeout: 50 });
  await expect((await silentSocket(url)).closed).resolves.toBeDefined();
});

test("bad files are named with their fault, and a key is never shown", (context) => {
  const good = newCertificate(context);
  const key = readFileSync(good.tlsKey, "utf8");
  const locked = createPrivateKey(key).export({ type: "pkcs8", format: "pem", cipher: "aes-256-cbc", passphrase: "p" });
  for (const [change, cause] of [
    [{ tlsKey: undefined }, /go together/],
    [{ tlsCert: "missing.pem" }, /--tls-cert "missing.pem": there is no such file/],
    [{ tlsKey: dirname(good.tlsKey) }, /--tls-key ".*": it is a folder/],
    [{ tlsCert: good.tlsKey, tlsKey: good.tlsCert }, /--tls-cert ".*" is not a certificate/],
    [{ tlsKey: fileWith("") }, /--tls-key ".*" is not a private key/],
    [{ tlsKey: fileWith(locked) }, /has a passphrase/],
    [{ tlsKey: newCertificate(context).tlsKey }, /is not the key of/],
    [{ tlsKey: key.slice(0, 120) }, /^--tls-key is not a private key in PEM form.$/],
    [{ tlsKey: btoa(key) }, /^Cannot read --tls-key: [\w ]{1,30}.$/],
  ]) {
    expect(() => readKeyPair({ ...good, ...change })).toThrow(cause);
  }

  const fromWindows = `\uFEFF${(key + readFileSync(good.tlsCert, "utf8")).replaceAll("\n", "\r\n")}`;
  writeFileSync(good.tlsCert, fromWindows);
  expect(readKeyPair({ tlsCert: good.tlsCert, tlsKey: good.tlsCert })).toBeDefined();
});
