// Has Compose and a real Kubernetes API server judge our files. test/package/containers runs what the files describe.
import { spawnSync } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { newFolder } from "../support/database.js";
import { spawnProgram } from "../support/process.js";
import { newCertificate } from "../support/programs/certificates.js";
import { freePort } from "../support/programs/daemons.js";
import { findOnPath, requireTool } from "../support/tools.js";

test.for([
  ["litestream.yml", { TAILWATER_JWT_SECRET: "a", LITESTREAM_REPLICA_URL: "s3://b" }],
  ["postgres.yml", { TAILWATER_JWT_SECRET: "a", POSTGRES_PASSWORD: "b" }],
])("Compose accepts %s, but not without each of its variables", ([file, variables], context) => {
  requireTool(context, "docker-compose", findOnPath("docker-compose"));
  const text = readFileSync(`deploy/compose/${file}`, "utf8");
  const config = (input: string, env) =>
    spawnSync("docker-compose", ["-f", "-", "config", "--format", "json"], {
      input,
      env: { PATH: process.env.PATH, ...env },
      encoding: "utf8",
    });
  const { stdout, stderr } = config(text, variables);
  expect(stderr).toBe("");
  for (const service of Object.values(JSON.parse(stdout).services)) {
    if (service.build) expect(service).toMatchObject({ read_only: true, cap_drop: ["ALL"] });
    for (const port of service.ports ?? []) expect(port.host_ip).toBe("127.0.0.1");
  }
  for (const name of Object.keys(variables))
    expect(config(text, { ...variables, [name]: "" }).stderr).toContain(`${name} is missing a value`);
  expect(config(text.replace("read_only", "readonly"), variables).stderr).toContain("'readonly' not allowed");
});

test("secrets beside the Compose files stay out of the package", () => {
  const cwd = newFolder();
  cpSync("deploy", join(cwd, "deploy"), { recursive: true });
  writeFileSync(join(cwd, "deploy/compose/.env"), "TAILWATER_JWT_SECRET=a\n");
  const { name, version, files } = JSON.parse(readFileSync("package.json", "utf8"));
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ name, version, files }));
  const { stdout } = spawnSync("npm", ["pack", "--dry-run", "--json", "--offline"], { cwd, encoding: "utf8" });
  const packed = JSON.parse(stdout)[0].files.map(({ path }) => path);
  expect(packed).toContain("deploy/compose/postgres.yml");
  expect(packed).not.toContain("deploy/compose/.env");
});

/** With no nodes and no controllers, so it runs nothing. Gives a kubectl that knows no other cluster. */
async function startApiServer(context) {
  for (const tool of ["etcd", "kube-apiserver", "kubectl"]) requireTool(context, tool, findOnPath(tool));
  const folder = newFolder();
  const save = (name: string, text: string) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const [etcd, peers] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const port = await freePort();
  const { tlsCert, tlsKey } = newCertificate(context);
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const signingKey = save("signing.pem", privateKey.export({ type: "sec1", format: "pem" }));
  const start = (program: string, flags) =>
    spawnProgram([program, ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)]);
  start("etcd", {
    "data-dir": join(folder, "etcd"),
    "listen-client-urls": etcd,
    "advertise-client-urls": etcd,
    "listen-peer-urls": peers,
  });
  const server = start("kube-apiserver", {
    "etcd-servers": etcd,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "endpoint-reconciler-type": "none",
    "secure-port": port,
    "tls-cert-file": tlsCert,
    "tls-private-key-file": tlsKey,
    "token-auth-file": save("tokens.csv", `${token},admin,admin,system:masters\n`),
    "service-account-issuer": "test",
    "service-account-key-file": signingKey,
    "service-account-signing-key-file": signingKey,
    "service-cluster-ip-range": "10.0.0.0/24",
  });
  const kubeconfig = save(
    "kubeconfig",
    JSON.stringify({
      clusters: [{ name: "test", cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority": tlsCert } }],
      users: [{ name: "test", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace: "events" } }],
      "current-context": "test",
    }),
  );
  const kubectl = async (args: string, input = "") => {
    const command = spawnProgram(["kubectl", "--kubeconfig", kubeconfig, "--cache-dir", folder, ...args.split(" ")]);
    // It reads its input only for `-f -`.
    command.child.stdin.on("error", () => {}).end(input);
    return command.exited;
  };
  const readiness = async () =>
    server.child.exitCode ? server.output.stderr : (await kubectl("get --raw /readyz")).stdout;
  await expect.poll(readiness, { timeout: 120_000, interval: 500 }).toBe("ok");
  return kubectl;
}

const MANIFEST = readFileSync("deploy/kubernetes/tailwater.yml", "utf8");

test("Kubernetes accepts the manifest, strictly and at its restricted level", { timeout: 180_000 }, async (context) => {
  const kubectl = await startApiServer(context);
  const labels = {
    "pod-security.kubernetes.io/enforce": "restricted",
    "pod-security.kubernetes.io/warn": "restricted",
  };
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "events", labels } };
  expect(await kubectl("create -f -", JSON.stringify(namespace))).toMatchObject({ code: 0 });
  const apply = (text: string) => kubectl("apply --dry-run=server --validate=strict --warnings-as-errors -f -", text);
  expect(await apply(MANIFEST)).toMatchObject({ code: 0, stderr: "" });

  for (const [right, wrong, complaint] of [
    ["readOnlyRootFilesystem", "readOnlyRootFileSystem", "unknown field"],
    ["allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true", "would violate PodSecurity"],
    ["claimName: tailwater", 'claimName: ""', "Required value"],
  ]) {
    const answer = await apply(MANIFEST.replace(right, wrong));
    expect(answer).toMatchObject({ code: 1, stderr: expect.stringContaining(complaint) });
  }
});

test("the manifest's parts name each other, and give its file to one broker at a time", () => {
  const [service, claim, { spec }] = parseAllDocuments(MANIFEST).map((document) => document.toJS());
  const { containers, volumes } = spec.template.spec;
  expect(spec.template.metadata.labels).toMatchObject(service.spec.selector);
  expect(containers[0].ports).toMatchObject([{ name: service.spec.ports[0].targetPort }]);
  expect(containers[0].securityContext.readOnlyRootFilesystem).toBe(true);
  expect(volumes).toMatchObject([{ persistentVolumeClaim: { claimName: claim.metadata.name } }]);
  expect([spec.replicas, spec.strategy.type, claim.spec.accessModes]).toEqual([1, "Recreate", ["ReadWriteOncePod"]]);
});
