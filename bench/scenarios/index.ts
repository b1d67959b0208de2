import { clients } from "../clients/index.js";
import { costs } from "../costs/index.js";
import { large } from "../large/index.js";
import { litestream } from "../litestream/index.js";
import { scale } from "../scale/index.js";
import type { Trial } from "../scale/trial.js";
import type { Scenario } from "../scenario.js";
import { schedules } from "../schedules/index.js";
import { typed } from "../typed/index.js";
import { authorize } from "./authorize.js";
import { backlog, comparison, type Sizes } from "./comparison.js";
import { postgres } from "./postgres.js";

/** What can be chosen by one name, and has a section in the docs. */
export interface Group {
  name: string;
  scenarios: Scenario[];
  trials: Trial[];
  /** Its scenarios share servers that are slow to fill, so they run in one sitting. */
  sharesServers?: boolean;
}

export function groupsAt(sizes: Sizes): Group[] {
  return [
    { name: "clients", scenarios: clients(sizes), trials: [] },
    { name: "comparison", scenarios: comparison(sizes), trials: [] },
    { name: "postgres", scenarios: postgres, trials: [] },
    { ...scale, scenarios: [backlog(sizes), ...scale.scenarios], sharesServers: true },
    large(sizes),
    litestream(sizes),
    costs(sizes),
    schedules(sizes),
    { name: "authorize", scenarios: authorize(sizes), trials: [] },
    { name: "typed", scenarios: typed(sizes), trials: [] },
  ];
}
