import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { newFolder } from "../database.js";
import { findOnPath, requireTool } from "../tools.js";
import { freePort, startDaemon } from "./daemons.js";

const TEMPORARY = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];

/** A real nginx on loopback, with nothing but `proxy_pass` to `targetUrl`. Gives its address. */
export async function startNginx(context, targetUrl: string) {
  const serverAt = (address) => `server { listen ${address}; location / { proxy_pass ${targetUrl}; } }`;
  return `http://${await runNginx(context, serverAt)}`;
}

/** `serverAt` gives what goes into the `http` block, for a free address on loopback. Gives that address. */
export async function runNginx(context, serverAt: (address: string) => string) {
  const program = findOnPath("nginx") ?? ["/usr/sbin/nginx"].find((path) => existsSync(path));
  requireTool(context, "nginx", program);
  const folder = newFolder();
  const address = `127.0.0.1:${await freePort()}`;
  const configuration = `
    daemon off;
    ${process.getuid?.() === 0 ? "user root;" : ""}
    pid nginx.pid;
    error_log stderr notice;
    events {}
    http {
      access_log off;
      ${TEMPORARY.map((name) => `${name}_temp_path ${name};`).join("\n")}
      ${serverAt(address)}
    }`;
  writeFileSync(join(folder, "nginx.conf"), configuration);
  const args = ["-p", folder, "-c", "nginx.conf", "-e", "stderr"];
  const signal = await startDaemon(program, args, {}, "start worker process");
  onTestFinished(() => signal("SIGTERM"));
  return address;
}
