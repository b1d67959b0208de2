import { execFileSync } from "node:child_process";
import { statfsSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";

const LINUX_TMPFS_MAGIC = 0x01021994;

export interface Machine {
  node: string;
  platform: string;
  cpu: string;
  cores: number;
  /** A sync to tmpfs is free, which would flatter every durable server. */
  tempDirectoryInMemory: boolean;
}

/** For this process and its children. Node raises its own limit to the hard one as it starts. */
export function openFileLimit(): number {
  return Number(execFileSync("/bin/sh", ["-c", "ulimit -n"], { encoding: "utf8" })) || Number.POSITIVE_INFINITY;
}

export function describeMachine(): Machine {
  return {
    node: process.version,
    platform: `${process.platform} ${process.arch}`,
    cpu: cpus()[0]?.model.trim() ?? "unknown CPU",
    cores: availableParallelism(),
    tempDirectoryInMemory: statfsSync(tmpdir()).type === LINUX_TMPFS_MAGIC,
  };
}
