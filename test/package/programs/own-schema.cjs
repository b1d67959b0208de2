// A CommonJS server with a schema of its own. It publishes one event before it listens, and then one every 20 ms.
const { buildSchema } = require("graphql");
const { useServer } = require("graphql-ws/use/ws");
const { WebSocketServer } = require("ws");

const { clientFrom, resumableFrom, url, db, port } = JSON.parse(process.argv[2]);
const { createClient, openBroker } = require(clientFrom);
const { resumable } = require(resumableFrom);

async function main() {
  const pubSub = (db ? await openBroker({ db }) : createClient({ url })).createPubSub();
  const schema = buildSchema("type Query { unused: ID } type Subscription { said: String }");
  const roots = { subscription: { said: () => pubSub.subscribe("said") } };
  schema.getSubscriptionType().getFields().said.resolve = (text) => text;
  await pubSub.publish("said", "while nobody could connect");
  const server = new WebSocketServer({ host: "127.0.0.1", port }, () => console.log(server.address().port));
  // biome-ignore lint/correctness/useHookAtTopLevel: this is not a React hook.
  useServer(resumable({ schema, roots }), server);
  setInterval(() => pubSub.publish("said", `tick of ${process.pid}`), 20);
}

main();
