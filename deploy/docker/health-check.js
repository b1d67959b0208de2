// The image's HEALTHCHECK. It exits with 0 if the broker in this container is ready. /readyz needs no token.
import http from "node:http";
import https from "node:https";

const { TAILWATER_HOST: host = "0.0.0.0", TAILWATER_PORT: port = "4000", TAILWATER_TLS_CERT: cert } = process.env;
const LOOPBACK = { "0.0.0.0": "127.0.0.1", "::": "::1" };

// The certificate is for the broker's public name, and nothing secret is sent.
const options = { host: LOOPBACK[host] ?? host, port, path: "/readyz", rejectUnauthorized: false };
(cert ? https : http)
  .get(options, ({ statusCode }) => finish(statusCode === 200, `/readyz answered ${statusCode}.`))
  .on("error", (error) => finish(false, error.message));

function finish(isReady, finding) {
  console.log(finding);
  process.exit(isReady ? 0 : 1);
}
