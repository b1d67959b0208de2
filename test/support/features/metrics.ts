import { expect } from "vitest";

/** Each sample of a scrape, under its name and labels as they are written. */
export async function scrape(url: string, headers = {}) {
  const response = await fetch(`${url}/metrics`, { headers });
  expect([response.status, response.headers.get("content-type")]).toEqual([200, expect.stringContaining("0.0.4")]);
  const samples = (await response.text()).split("\n").filter((line) => line !== "" && !line.startsWith("#"));
  return Object.fromEntries(
    samples.map((line) => line.split(/ (?=\S+$)/)).map(([name, value]) => [name, Number(value)]),
  );
}
