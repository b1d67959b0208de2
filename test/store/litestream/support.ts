import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { httpClient, webSocketClient } from "../../support/clients.js";
import { newFolder } from "../../support/database.js";
import { consumerApi } from "../../support/features/consumers.js";
import { announcedUrl, COMMAND, spawnProgram } from "../../support/process.js";

export const MiB = 2 ** 20;

/** A database's folder and a replica, run by the script and the settings that we ship, with any others added. */
export function replicatedLog(moreSettings = "") {
  const folder = newFolder();
  const [data, replica] = [join(folder, "data"), join(folder, "replica")];
  const db = join(data, "log.db");
  for (const each of [data, replica]) mkdirSync(each);
  writeFileSync(join(folder, "tailwater"), `#!/bin/sh\nexec "${process.execPath}" "${COMMAND}" "$@"\n`, {
    mode: 0o755,
  });
  cpSync("deploy/litestream", join(folder, "deploy"), { recursive: true });
  const [script, settings] = ["start.sh", "litestream.yml"].map((name) => join(folder, "deploy", name));
  appendFileSync(settings, moreSettings);
  const env = {
    ...process.env,
    PATH: folder + delimiter + process.env.PATH,
    TAILWATER_DB: db,
    TAILWATER_PORT: "0",
    LITESTREAM_REPLICA_URL: `file://${replica}`,
  };
  const litestream = (...args: string[]) => execFileSync("litestream", args, { env, stdio: "pipe" });
  const spawn = (more = {}) => spawnProgram([script], { env: { ...env, ...more }, detached: true });
  return {
    db,
    data,
    replica,
    spawn,
    spawnLitestreamAlone: () => spawnProgram(["litestream", "replicate", "-config", settings], { env }),
    walBytes: () => statSync(`${db}-wal`).size,
    /** Restores with Litestream alone, as an operator might. */
    restoreTo: (path: string) => litestream("restore", "-o", path, env.LITESTREAM_REPLICA_URL),
    loseDisk() {
      rmSync(data, { recursive: true });
      mkdirSync(data);
    },
    async start(more = {}) {
      const program = spawn(more);
      const url = await announcedUrl(program);
      const http = httpClient(url);
      return {
        ...program,
        ...consumerApi(http),
        url,
        http,
        connect: () => webSocketClient(url),
        killBoth() {
          process.kill(-program.child.pid, "SIGKILL");
          return program.exited;
        },
      };
    },
  };
}

/** Publishes about `mebibytes` on "bulk" with eight requests in flight, and gives the ids. */
export async function publishBulk(client, mebibytes: number) {
  const batch = Array.from({ length: 32 }, () => ({ topic: "bulk", payload: "x".repeat(8000) }));
  const ids: string[] = [];
  let left = mebibytes * 4;
  const publish = async () => {
    while (left-- > 0) ids.push(...(await client.publishAll(batch)));
  };
  await Promise.all(Array.from({ length: 8 }, publish));
  return ids;
}
