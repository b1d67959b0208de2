import { randomUUID } from "node:crypto";
import { readNumbers } from "../database.js";
import { history } from "../reading.js";
import { rawSocket } from "../transports/raw-socket.js";

export const PUBLISH = "mutation ($input: PublishInput!) { publish(input: $input) { id } }";

/** A connection whose operation ids and pongs the test chooses. */
export async function openPublisher(url: string, token?: string) {
  const socket = await rawSocket(url, { init: false });
  socket.send({ type: "connection_init", payload: token && { authorization: token } });
  await socket.frames.next();
  const request = async (id: string, query: string, variables = {}) => {
    socket.start(id, query, variables);
    return (await socket.frames.take(2))[0].payload;
  };
  return {
    ...socket,
    request,
    /** Gives the message's id, or the error's code. */
    async publish(id: string, input = {}) {
      const { data, errors } = await request(id, PUBLISH, { input: { topic: "t", ...input } });
      return errors?.[0].extensions.code ?? data.publish.id;
    },
    /** One after another, each under a new UUID. Gives pairs of that and the message's id. */
    async publishEach(count: number) {
      const sent = [];
      while (sent.length < count) {
        const id = randomUUID();
        sent.push([id, await this.publish(id)]);
      }
      return sent;
    },
    /** Answers the next ping, and resolves once the broker has read the pong. */
    async confirm() {
      socket.send({ type: "pong", payload: (await socket.pings.next()).payload });
      await socket.roundTrip();
    },
  };
}

/** Publishes on a connection of its own, which confirms nothing. */
export const publishAlone = async (url: string, id: string, input = {}) =>
  (await openPublisher(url)).publish(id, input);

export const storedIds = async (client) =>
  (await history(client, { topics: ["t"], limit: 1000 }, "messages { id }")).messages.map(({ id }) => id);

/** How many answers the database holds. */
export const countAnswers = async (database) =>
  (await readNumbers(database, "SELECT coalesce(sum(answer_count), 0) FROM unconfirmed_answers"))[0];
