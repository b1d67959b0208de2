import { exportJWK, exportSPKI, generateKeyPair, SignJWT } from "jose";
import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { startOwnServer } from "../../support/embedded.js";
import { bearer, clientsWith } from "../../support/tokens.js";
import { rawSocket } from "../../support/transports/raw-socket.js";

const MINUTE = 60_000;
const CLAIMS = { iss: "https://id.example.com/", aud: "tailwater", sub: "ann" };

async function newKey(kid: string | undefined, alg = "ES256") {
  const { publicKey, privateKey } = await generateKeyPair(alg);
  return {
    publicKey,
    jwk: { ...(await exportJWK(publicKey)), kid },
    sign: (claims = {}) => new SignJWT({ ...CLAIMS, ...claims }).setProtectedHeader({ alg, kid }).sign(privateKey),
  };
}

async function setUp(...keys) {
  const issuer = { keys, isDown: false, fetches: 0 };
  const { url: issuerUrl } = await startOwnServer((_, response) => {
    issuer.fetches++;
    response.writeHead(issuer.isDown ? 503 : 200).end(JSON.stringify({ keys: issuer.keys.map(({ jwk }) => jwk) }));
  });
  const clock = new TestClock();
  const notices = [];
  const { url } = await startBroker({
    jwksUrl: `${issuerUrl}/keys`,
    jwtIssuer: CLAIMS.iss,
    jwtAudience: CLAIMS.aud,
    clock,
    report: (notice) => notices.push(notice),
  });
  const outcome = async (token) =>
    (await clientsWith(url, await token).request("{ head }")).errors?.[0].extensions.code ?? "in";
  return { url, issuer, clock, notices, outcome };
}

test("tokens pass with any of the issuer's keys, and only with its issuer and audience", async () => {
  const keys = await Promise.all(["RS256", "ES256", "EdDSA"].map((alg) => newKey(alg, alg)));
  const { issuer, outcome } = await setUp(...keys);

  for (const key of keys) expect(await outcome(key.sign())).toBe("in");

  expect(await outcome(keys[1].sign({ iss: "https://other.example.com/" }))).toBe("UNAUTHENTICATED");
  expect(await outcome(keys[1].sign({ aud: "another service" }))).toBe("UNAUTHENTICATED");
  expect(await outcome((await newKey("ES256")).sign())).toBe("UNAUTHENTICATED");
  const publicKeyAsSecret = Buffer.from(await exportSPKI(keys[0].publicKey));
  const forged = new SignJWT(CLAIMS).setProtectedHeader({ alg: "HS256", kid: "RS256" }).sign(publicKeyAsSecret);
  expect(await outcome(forged)).toBe("UNAUTHENTICATED");
  expect(issuer.fetches).toBe(1);
});

test("tokens that name no key pass with any that the issuer publishes", async () => {
  const [first, second, foreign] = await Promise.all([1, 2, 3].map(() => newKey(undefined)));
  const { outcome } = await setUp(first, second);

  expect([await outcome(first.sign()), await outcome(second.sign())]).toEqual(["in", "in"]);
  expect(await outcome(second.sign({ aud: "another service" }))).toBe("UNAUTHENTICATED");
  expect(await outcome(foreign.sign())).toBe("UNAUTHENTICATED");
});

test("a new key works from its first token, and a withdrawn one stops within minutes", async () => {
  const [old, fresh] = await Promise.all([newKey("old"), newKey("new")]);
  const { issuer, clock, outcome } = await setUp(old);
  const oldToken = await old.sign();
  expect(await outcome(oldToken)).toBe("in");

  issuer.keys = [old, fresh];
  expect(await outcome(fresh.sign())).toBe("in");
  issuer.keys = [fresh];
  clock.advance(6 * MINUTE);

  expect(await outcome(oldToken)).toBe("UNAUTHENTICATED");
  expect(await outcome(fresh.sign())).toBe("in");
});

test("tokens that name unknown keys do not each cost the issuer a request", async () => {
  const { issuer, outcome } = await setUp(await newKey("real"));
  const tokens = await Promise.all(Array.from({ length: 30 }, async (_, n) => (await newKey(`made up ${n}`)).sign()));

  expect(new Set(await Promise.all(tokens.map(outcome)))).toEqual(new Set(["UNAUTHENTICATED"]));
  expect(issuer.fetches).toBeLessThan(10);
});

test("while the issuer is down its last keys work for an hour, and other clients are told to come back", async () => {
  const [known, unknown] = await Promise.all([newKey("known"), newKey("unknown")]);
  const { url, issuer, clock, notices, outcome } = await setUp(known);
  expect(await outcome(known.sign())).toBe("in");

  issuer.isDown = true;
  clock.advance(30 * MINUTE);
  expect(await outcome(known.sign({ sub: "bob" }))).toBe("in");
  expect(await outcome(unknown.sign())).toBe("UNAVAILABLE");
  clock.advance(31 * MINUTE);
  const headers = bearer(await known.sign());
  const socket = await rawSocket(url, { headers, init: false });
  socket.send({ type: "connection_init" });
  const stream = await fetch(`${url}/events`, { headers: { ...headers, accept: "text/event-stream" } });
  expect([await socket.closed, stream.status, await stream.text()]).toEqual([1013, 200, "retry: 1000\n\n"]);

  issuer.isDown = false;
  expect(await outcome(known.sign())).toBe("in");
  expect(notices).toEqual([expect.stringContaining("cannot be fetched"), expect.stringContaining("fetched again")]);
});
