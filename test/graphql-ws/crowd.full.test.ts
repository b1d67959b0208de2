import { expect, test } from "vitest";
import { upTo } from "../client/support.js";
import { setUpApi } from "../support/features/own-schema.js";
import { SECRET, tokenFor } from "../support/tokens.js";

const [SOCKETS, OPERATIONS] = [100, 101];

test.each([
  ["one topic", () => 0],
  ["a topic each", (index) => index],
])(
  "over 10,000 subscribers of one process and one token, on %s, resume on another",
  { timeout: 600_000 },
  async (_, roomOf) => {
    const token = await tokenFor("api", { subscribe: ["n.*"], publish: ["n.*"] });
    const { connect, started, publish, failOver } = await setUpApi(
      (pubSub) =>
        (_, { room }) =>
          pubSub.subscribe("n", room),
      { settings: { jwtSecret: SECRET }, token },
    );
    const clients = upTo(SOCKETS).map(() => connect());
    const rooms = upTo(SOCKETS * OPERATIONS).map(roomOf);
    const inboxes = rooms.map((room, index) =>
      clients[index % SOCKETS].subscribe("subscription ($room: ID) { events(room: $room) }", { room }),
    );
    const publishToAll = (n) => Promise.all([...new Set(rooms)].map((room) => publish("n", room, 3 * room + n)));
    const untilAllHave = (n) =>
      Promise.all(inboxes.map((inbox, index) => inbox.until((items) => items.includes(3 * rooms[index] + n))));
    await started.take(rooms.length);
    await publishToAll(0);
    await untilAllHave(0);

    await failOver(() => publishToAll(1));
    await untilAllHave(1);
    await publishToAll(2);
    const received = (await untilAllHave(2)).map((items) => [...new Set(items)]);
    expect(received).toEqual(rooms.map((room) => [0, 1, 2].map((n) => 3 * room + n)));
  },
);
