import { spawnSync } from "node:child_process";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { newFolder } from "../database.js";
import { requireTool } from "../tools.js";

/** A real file system of this size, which goes when the test ends. */
export function smallDisk(context, mebibytes: number) {
  const folder = newFolder();
  const { status } = spawnSync("mount", ["-t", "tmpfs", "-o", `size=${mebibytes}m`, "tmpfs", folder]);
  requireTool(context, "the right to mount a tmpfs", status === 0);
  onTestFinished(() => void spawnSync("umount", ["--lazy", folder]));
  const hog = join(folder, "hog");
  return {
    folder,
    /** Takes every byte that is free, as another program might. */
    fill: () => expect(() => appendFileSync(hog, Buffer.alloc(mebibytes * 2 ** 20 + 1))).toThrow("ENOSPC"),
    free: () => rmSync(hog),
  };
}

/** Publishes on "t" until that is refused with STORAGE_FULL, and gives the ids of what was stored. */
export async function publishUntilFull(client) {
  const ids: string[] = [];
  for (;;) {
    // Random, since Postgres compresses.
    const payload = Buffer.from(crypto.getRandomValues(new Uint8Array(45_000))).toString("base64");
    const outcome = await client.publish({ topic: "t", payload }).catch((error) => error);
    if (typeof outcome !== "string") {
      expect(outcome).toMatchObject({ code: "STORAGE_FULL" });
      return ids;
    }
    ids.push(outcome);
  }
}

export const canPublish = (client) => () =>
  client.publish({ topic: "after" }).then(
    () => true,
    () => false,
  );
