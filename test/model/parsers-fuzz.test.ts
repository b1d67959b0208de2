import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseReceipts, receiptWriter } from "../../src/model/consumers/receipt.js";
import { charsetOf } from "../../src/model/content-type.js";
import { decodeText } from "../../src/model/decode.js";
import { BrokerError } from "../../src/model/errors.js";
import { compileFilter } from "../../src/model/filter/filter.js";
import { compilePath } from "../../src/model/filter/path.js";
import { parseFilterTerms } from "../../src/model/filter/shorthand.js";
import { stringifyJson } from "../../src/model/json/json.js";
import { JsonSequence } from "../../src/model/json/sequence.js";
import { formatPosition, parsePosition } from "../../src/model/position.js";
import { formatDateTime, parseDateTime, parseMoment } from "../../src/model/time/date-time.js";
import { formatDuration, parseDuration } from "../../src/model/time/duration.js";
import { checkPattern, PatternSet } from "../../src/model/topics/topics.js";
import { check } from "../support/properties.js";

const NOW = Date.parse("2030-01-01T00:00:00Z");
const MESSAGE = { topic: "t", key: null, owner: null, payloadText: '{"a":[{"b":1}]}', headersText: "{}", bytes: 20 };
const PIECES = [..."019.,:-+*>=<!^[]{}\"'\\_ \n\r\0TZdhms$é🌊\ud800", "ms", "null", "__proto__", "9".repeat(17)];

/** `again` reads a value's own text. Parsers that have no way back to text have none. */
const PARSERS = {
  patterns: {
    samples: ["orders.*.paid", "a.>"],
    parse: (text) =>
      checkPattern(text) ?? new PatternSet([text]).matches(text.replace(/[*>]/g, "x")) === !/^\$.*[*>]/.test(text),
    again: () => true,
  },
  "filter paths": { samples: ['payload.a[0]["b"]', "headers.x"], parse: (text) => compilePath(text)(MESSAGE) },
  durations: {
    samples: ["1h 30m", "1.5s", "500"],
    parse: parseDuration,
    again: (ms) => parseDuration(formatDuration(ms)),
  },
  dates: {
    samples: ["2030-02-28T23:59:60.1234+01:00", "1893456000000"],
    parse: parseDateTime,
    again: (ms) => parseDateTime(formatDateTime(ms)),
  },
  moments: {
    samples: ["10m ago", "+1h 30m", "now", "2030-01-01 00:00Z"],
    parse: (text) => parseMoment(text, NOW),
    again: (ms) => parseMoment(formatDateTime(ms), NOW),
  },
  positions: {
    samples: ["0", "1893456000000000.1893456000000001", "5.0.1893456000000002"],
    parse: (text) => parsePosition(text, "it"),
    again: (position) => parsePosition(formatPosition(position), "it"),
  },
  receipts: {
    samples: [receiptWriter({ consumer: "a_b.c", epoch: 77, number: 5 })(1893456000000000)],
    parse: (text) => parseReceipts([text])[0],
    again: ({ lease, messageId }) => parseReceipts([receiptWriter(lease)(messageId)])[0],
  },
  "filter shorthand": {
    samples: ["payload.a[0].b>=1", 'payload["a"]*=null', "key^=a", "payload.a!={}"],
    parse(text) {
      const filter = parseFilterTerms([text]);
      // What is written as JSON has its shape checked by the API. Shorthand must be right as it is.
      if (!text.trim().startsWith("{")) expect(compileFilter(filter)(MESSAGE)).toBeTypeOf("boolean");
      return filter;
    },
    again: (filter) => parseFilterTerms([stringifyJson(filter)]),
  },
  charsets: {
    samples: ['text/plain; charset="utf-8"'],
    parse: (text) => decodeText(Uint8Array.of(65, 66), { subject: "It", charset: charsetOf(text) }),
  },
  "JSON sequences": {
    samples: ['{"a":[1.0,"\\""]}\r\n2\n[\n{}]'],
    parse: (text) => readValues([text]).map(({ value }) => value),
    again: (values) => readValues([values.map(stringifyJson).join("\n")]).map(({ value }) => value),
  },
};

function readValues(pieces: string[], maxLength = 1e7) {
  const sequence = new JsonSequence(maxLength);
  return pieces.flatMap((piece, index) => [...sequence.read(piece, index === pieces.length - 1)]);
}

/** Lets anything but a BrokerError fail the test. */
function outcome(parse) {
  try {
    return { value: parse() };
  } catch (error) {
    if (!(error instanceof BrokerError)) throw error;
    return { refusal: error.message };
  }
}

/** A sample with a few slips of the hand, since text that is wholly random gets no further than the first check. */
function near(samples: string[]) {
  const slip = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ...PIECES));
  return fc.tuple(fc.constantFrom(...samples), fc.array(slip, { maxLength: 3 })).map(([sample, slips]) =>
    slips.reduce((text, [place, length, piece]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + piece + text.slice(at + length);
    }, sample),
  );
}

function split(whole, cuts: number[]) {
  const places = [0, ...cuts.map((cut) => cut % (whole.length + 1)).sort((a, b) => a - b)];
  return places.map((place, index) => whole.slice(place, places[index + 1]));
}
const cuts = fc.array(fc.nat(), { maxLength: 12 });

describe.each(Object.entries(PARSERS))("%s", (_, { samples, parse, again = (value) => value }) => {
  test("any text gives a value that survives being written and read again, or a BrokerError", () => {
    const property = fc.property(fc.oneof({ arbitrary: near(samples), weight: 5 }, fc.string()), (text) => {
      const result = outcome(() => parse(text));
      if ("value" in result) expect(again(result.value)).toEqual(result.value);
      else expect(result.refusal).not.toMatch(/\p{Cc}/u);
    });
    check(property, 1000);
  });

  // At this length, quadratic work would run far past the test's timeout.
  test("a long run of one character is dealt with, wherever it stands", () => {
    const [sample] = samples;
    for (const piece of [" ", "1", ".", "[", ";"]) {
      for (const at of [0, sample.length >> 1, sample.length]) {
        const { refusal = "" } = outcome(() => parse(`${sample.slice(0, at)}${piece.repeat(200_000)}!`));
        expect(refusal.length).toBeLessThan(1000);
      }
    }
  });
});

test("JSON gives the same values, or the same refusal, however it is split", () => {
  const property = fc.property(
    near(PARSERS["JSON sequences"].samples),
    cuts,
    fc.integer({ min: 10, max: 30 }),
    (text, places, maxLength) => {
      expect(outcome(() => readValues(split(text, places), maxLength))).toEqual(
        outcome(() => readValues([text], maxLength)),
      );
    },
  );
  check(property, 1000);
});

test("any JSON values are found again, compact or indented, with any line ending", () => {
  const layout = fc.tuple(fc.constantFrom(0, 2, "\t"), fc.constantFrom("\n", "\r\n", "\r"));
  const property = fc.property(fc.array(fc.jsonValue()), layout, cuts, (values, [indent, ending], places) => {
    const text = values
      .map((value) => JSON.stringify(value, null, indent))
      .join("\n")
      .replaceAll("\n", ending);
    expect(stringifyJson(readValues(split(text, places)).map(({ value }) => value))).toBe(JSON.stringify(values));
  });
  check(property, 200);
});
