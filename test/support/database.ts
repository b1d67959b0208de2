import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** An empty folder that goes when the test ends. */
export function newFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "tailwater-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The settings that name a new, empty database of the kind under test. Pass them again to reopen it. */
export function newDatabase() {
  return { db: join(newFolder(), "test.db") };
}
