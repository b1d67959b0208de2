import type { GapReason } from "../generated/operations.js";

export const GAP_CAUSES: Record<GapReason, string> = {
  RETENTION: "removed by a retention policy",
  DELETED: "deleted with their topic",
  LOG_REPLACED: "lost when the log was recreated or restored",
};
