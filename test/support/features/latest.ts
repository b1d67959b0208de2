import { allPages, history, messages, pages } from "../reading.js";

const MESSAGE = "id topic owner key payload";
const PAGE = `messages { ${MESSAGE} } removed { topic key } lastMessageId hasMore head gap { reason }`;
const latest = (args) => ({ latestPerKey: true, ...args });

export const latestPage = (client, args = {}) => history(client, latest(args), PAGE);
export const allLatestPages = (client, args = {}) => allPages(client, latest(args), PAGE);
export const latestPages = (client, args = {}) => pages(client, latest(args), PAGE);
export const latestMessages = (client, args = {}) => messages(client, latest(args), MESSAGE);

/** Publish inputs on the topic "t", from text such as "a=1 b=null =3". The last of those has no key. */
export const values = (text: string) =>
  text.split(" ").map((pair) => {
    const [key, payload] = pair.split("=");
    return { topic: "t", key: key || null, payload: JSON.parse(payload) };
  });

/** The reverse of `values`. */
export const written = (list) => list.map(({ key, payload }) => `${key ?? ""}=${JSON.stringify(payload)}`).join(" ");

export const removedKeys = (page) => page.removed.map(({ key }) => key);

/** What a reader holds once it has applied each page's messages, and then its removals. */
export function stateAfter(list) {
  const state = {};
  for (const page of list) {
    for (const { topic, key, payload } of page.messages) state[`${topic}/${key}`] = payload;
    for (const { topic, key } of page.removed) delete state[`${topic}/${key}`];
  }
  return state;
}

export const compact = (client, pattern = "t") =>
  client.run(`mutation { putPolicy(input: { pattern: "${pattern}", compact: true }) { pattern } }`);
