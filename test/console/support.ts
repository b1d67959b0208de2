import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { startBroker } from "../support/broker.js";
import { launchChromium } from "../support/programs/chromium.js";

let browser: Browser | undefined;
afterAll(() => browser?.close());

/** One broker for all of a file's cases, each of which keeps to its own names. */
export function shareBroker(options = {}) {
  const folder = mkdtempSync(join(tmpdir(), "tailwater-test-"));
  const cleanups = [() => rmSync(folder, { recursive: true, force: true })];
  afterAll(async () => {
    for (const cleanUp of cleanups) await cleanUp();
  });
  return startBroker({ db: join(folder, "test.db"), ...options }, (cleanUp) => cleanups.unshift(cleanUp));
}

/** The console in a new browser profile. The test fails on a script's error, a CSP violation or a request elsewhere. */
export async function openConsole(context, address: string, options = {}) {
  browser ??= await launchChromium(context, () => {});
  const profile = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = await profile.newPage();
  const faults = [];
  const requested: string[] = [];
  const { host } = new URL(address);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => requested.push(request.url()));
  page.on("websocket", (socket) => requested.push(socket.url()));
  await page.route(
    (url) => url.host !== host,
    (route) => route.abort(),
  );
  await page.exposeFunction("reportViolation", (text) => faults.push(text));
  await page.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) =>
      reportViolation(`${event.violatedDirective} ${event.blockedURI}`),
    ),
  );
  onTestFinished(async () => {
    await profile.close();
    expect(faults).toEqual([]);
    expect(requested.filter((url) => new URL(url).host !== host)).toEqual([]);
  });
  await page.goto(address);

  const button = (name: string | RegExp, scope = page) => scope.getByRole("button", { name, exact: true });
  return {
    page,
    requested,
    button,
    field: (label: string) => page.getByLabel(label, { exact: true }),
    see: (text: string | RegExp) => page.getByText(text).first().waitFor(),
    goTo: (view: string) => page.getByRole("navigation").getByRole("link", { name: view }).click(),
    /** Presses a button of the open dialog, and waits for that to close. */
    async answer(name: string) {
      await button(name, page.getByRole("dialog")).click();
      await page.getByRole("dialog").waitFor({ state: "detached" });
    },
    async signIn(token: string) {
      await page.getByLabel("Token", { exact: true }).fill(token);
      await page.keyboard.press("Enter");
    },
    /** What is said to be wrong with a field. */
    mistakeAt: async (label: string) =>
      (
        await page
          .locator(".field", { has: page.getByLabel(label, { exact: true }) })
          .locator(".mistake")
          .allTextContents()
      ).join(),
    /** The label, or else the text, of what has the focus. */
    focused: () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent.trim()),
    tile: (label: string) =>
      page
        .locator(".tile", { has: page.getByText(label, { exact: true }) })
        .locator(".figure")
        .innerText(),
    /** What is drawn of the tail, from the top: payloads, and the text of other rows. */
    tailRows: () => page.locator(".row :is(.payload, .note-row)").allTextContents(),
    treeRows: () => page.locator(".topic-label bdi").allTextContents(),
    scrollTo: (end: "top" | "bottom") =>
      page
        .locator(".virtual-list")
        .evaluate((list, isTop) => list.scrollTo(0, isTop ? 0 : list.scrollHeight), end === "top"),
  };
}

export async function openSignedIn(context, address: string, { token }, options = {}) {
  const opened = await openConsole(context, address, options);
  await opened.signIn(token);
  await opened.page.getByRole("navigation").waitFor();
  return opened;
}
