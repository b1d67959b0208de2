import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";
import { findOnPath, requireTool } from "../tools.js";

const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

/** The machine's own Chromium. It is closed when the test ends, unless `atEnd` says otherwise. */
export async function launchChromium(context, atEnd = onTestFinished) {
  const executablePath = findOnPath("chromium", "chromium-browser", "google-chrome");
  requireTool(context, "chromium", executablePath);
  const browser = await chromium.launch({ executablePath, args: QUIET });
  atEnd(() => browser.close());
  return browser;
}
