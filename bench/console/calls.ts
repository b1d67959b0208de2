export async function call(url: URL, query: string, variables: object = {}): Promise<void> {
  const body = JSON.stringify({ query, variables });
  const response = await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body });
  const { errors } = (await response.json()) as { errors?: { message: string }[] };
  if (errors) throw new Error(errors[0]?.message);
}

export function publish(url: URL, count: number, inputAt: (index: number) => object): Promise<void> {
  const inputs = Array.from({ length: count }, (_, index) => inputAt(index));
  return call(url, "mutation ($inputs: [PublishInput!]!) { publishBatch(inputs: $inputs) { id } }", { inputs });
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function summary(timesMs: readonly number[]): string {
  const sorted = timesMs.toSorted((one, other) => one - other);
  return `median ${sorted[sorted.length >> 1]?.toFixed(0)} ms, worst ${sorted.at(-1)?.toFixed(0)} ms`;
}
