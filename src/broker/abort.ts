import { setMaxListeners } from "node:events";

/** For one operation. Each of its fields may listen, and past ten Node would warn of a leak that is none. */
export function operationController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
