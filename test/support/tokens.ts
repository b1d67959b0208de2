import { SignJWT } from "jose";
import { startBroker } from "./broker.js";
import { httpClient, webSocketClient } from "./clients.js";

export const SECRET = "a secret that is only for these tests";

/** A token as any JWT library would make it. `claims` can add `exp` and the like. */
export function tokenFor(sub: string, grants = {}, claims = {}, secret = SECRET) {
  return new SignJWT({ sub, tailwater: grants, ...claims })
    .setProtectedHeader({ alg: "HS256" })
    .sign(Buffer.from(secret));
}

export const bearer = (token: string | undefined) => (token === undefined ? {} : { authorization: `Bearer ${token}` });

/** An HTTP client that sends `token`, with `connect` for a stock graphql-ws client that does. */
export function clientsWith(url: string, token: string | undefined) {
  return {
    ...httpClient(url, { headers: { "content-type": "application/json", ...bearer(token) } }),
    token,
    connect: (options = {}) => webSocketClient(url, { connectionParams: bearer(token), ...options }),
  };
}

/** A broker in this process that checks tokens. `as` gives a user's clients. */
export async function startGuarded(options = {}) {
  const started = await startBroker({ jwtSecret: SECRET, ...options });
  const as = async (sub: string, grants = {}, claims = {}) =>
    clientsWith(started.url, await tokenFor(sub, grants, claims));
  return { ...started, as, admin: await as("root", { admin: true }) };
}
