import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { Inbox } from "../inbox.js";

/** The start of the protocol message that commits. */
export const COMMIT = "Q\0\0\0\x0bCOMMIT\0";

/** One connection between a broker and Postgres. */
class Link {
  /** What the broker has sent: one entry for each time that it spoke after hearing from Postgres. */
  readonly turns: string[] = [];
  #isNewTurn = true;
  #held: Buffer[] | undefined;
  #hidden: Inbox<Buffer> | undefined;
  #isSilent = false;

  constructor(
    private readonly broker: Socket,
    private readonly postgres: Socket,
    inspect: (link: Link, chunk: Buffer) => Buffer,
  ) {
    broker.on("data", (chunk) => {
      if (this.#isNewTurn) this.turns.push("");
      this.#isNewTurn = false;
      this.turns[this.turns.length - 1] += chunk.toString("latin1");
      if (this.#held) this.#held.push(chunk);
      else postgres.write(inspect(this, chunk));
    });
    postgres.on("data", (chunk) => {
      this.#isNewTurn = true;
      if (this.#hidden) this.#hidden.push(chunk);
      else broker.write(chunk);
    });
    for (const socket of [broker, postgres]) socket.setNoDelay().on("error", () => {});
    broker.on("close", () => this.#isSilent || postgres.end());
    postgres.on("close", () => this.#isSilent || broker.end());
  }

  /** Keeps back `rest`, and all that the broker sends after it, until `release`. */
  hold(rest = Buffer.alloc(0)) {
    this.#held ??= [rest];
  }

  release() {
    this.postgres.write(Buffer.concat(this.#held));
    this.#held = undefined;
  }

  /** Lets Postgres commit, and keeps its answer from the broker. */
  async commitUnheard() {
    this.#hidden = new Inbox();
    this.release();
    await this.#hidden.until((chunks) => Buffer.concat(chunks).includes("COMMIT\0"));
  }

  /** Gives the broker the answers that were kept from it, but with this error in place of the commit's. */
  failCommitWith(severity: string, code: string) {
    const answers = Buffer.concat(this.#hidden.items);
    const fields = Buffer.from(`S${severity}\0V${severity}\0C${code}\0Mcould not write\0\0`);
    const header = Buffer.from([0x45, 0, 0, 0, fields.length + 4]);
    this.broker.end(Buffer.concat([answers.subarray(0, answers.indexOf("C\0\0\0\x0bCOMMIT\0")), header, fields]));
  }

  /** Nothing passes from now on, not even the news that one end has closed. */
  silence() {
    this.#isSilent = true;
    this.hold();
    this.#hidden ??= new Inbox();
  }

  /** Lets Postgres run what was held back, and then neither reads its answers nor tells it anything. */
  stopReading() {
    this.#isSilent = true;
    this.postgres.pause();
    this.release();
  }

  cut() {
    this.broker.destroy();
    this.postgres.destroy();
  }
}

/**
 * A proxy on loopback in front of Postgres, which can stop a transaction at a chosen byte. Give a broker its `db`.
 * It reads what passes, so the URL must be for TCP without TLS.
 */
export async function startPostgresProxy(db: string) {
  const url = new URL(db);
  const target = { host: url.hostname, port: Number(url.port || 5432) };
  const links: Link[] = [];
  let trap: { text: string; after: string; caught(link: Link): void } | undefined;
  let isBlackhole = false;

  const inspect = (link: Link, chunk: Buffer) => {
    const at = trap && link.turns.at(-1).includes(trap.after) ? chunk.indexOf(trap.text) : -1;
    if (at === -1) return chunk;
    link.hold(chunk.subarray(at));
    trap.caught(link);
    trap = undefined;
    return chunk.subarray(0, at);
  };
  const listener = createServer((broker) => {
    links.push(new Link(broker, connect(target), inspect));
    if (isBlackhole) links.at(-1).silence();
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    listener.close();
    for (const link of links) link.cut();
  });
  url.host = `127.0.0.1:${listener.address().port}`;

  return {
    db: url.href,
    links,
    /** Holds back the next `text` that is sent in one turn with `after`, and all behind it. Gives its link. */
    holdAt: (text: string, after = text) =>
      new Promise<Link>((caught) => {
        trap = { text, after, caught };
      }),
    /** Silences every link, old and new. Gives a function after which new ones work again. */
    blackhole() {
      isBlackhole = true;
      for (const link of links) link.silence();
      return () => {
        isBlackhole = false;
      };
    },
  };
}
