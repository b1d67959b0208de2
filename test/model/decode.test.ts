import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeStream, decodeText } from "../../src/model/decode.js";
import { check } from "../support/properties.js";

const TEXT = { subject: "It" };
const JSON_TEXT = { subject: "It", isJson: true };
const hex = (digits: string) => Buffer.from(digits.replaceAll(" ", ""), "hex");
const cuts = fc.array(fc.nat(), { maxLength: 12 });

async function* split(bytes: Uint8Array, offsets: number[]) {
  const starts = [0, ...offsets.map((offset) => offset % (bytes.length + 1)).sort((a, b) => a - b)];
  yield* starts.map((start, index) => bytes.slice(start, starts[index + 1]));
}

async function readAll(chunks, options) {
  let text = "";
  for await (const piece of decodeStream(chunks, options)) text += piece;
  return text;
}

test.each([
  ["zeros in text are kept", "31 00 61 6c 69 63 65 00", TEXT, "1\0alice\0"],
  ["a stated charset beats the zeros of JSON", "31 00", { ...JSON_TEXT, charset: "utf-8" }, "1\0"],
  ["a byte order mark beats the charset", "fe ff 00 e9", { ...TEXT, charset: "latin1" }, "é"],
  ["a charset needs no mark", "00 e9", { ...TEXT, charset: "UTF-16BE" }, "é"],
  ["Windows-1252 is not Latin-1", "80 93", { ...TEXT, charset: "windows-1252" }, "€“"],
  ["JSON with a zero first is big-endian", "00 31", JSON_TEXT, "1"],
  ["JSON with a zero second is little-endian", "31 00", JSON_TEXT, "1"],
  ["only the first mark is dropped", "ef bb bf ef bb bf", TEXT, "\uFEFF"],
  ["the mark can be kept", "ef bb bf 31", { ...TEXT, keepsBom: true }, "\uFEFF1"],
  ["one byte is enough", "31", JSON_TEXT, "1"],
  ["nothing is text too", "", JSON_TEXT, ""],
])("%s", async (_, digits, options, text) => {
  expect(decodeText(hex(digits), options)).toBe(text);
  expect(await readAll(split(hex(digits), [1, 2, 3]), options)).toBe(text);
});

test.each([
  ["ef bf bd 0a e9 0a", undefined, "not valid UTF-8 on line 2"],
  ["0a 0a f0 9f", undefined, "not valid UTF-8 on line 3"],
  ["ff fe 00 d8 31 00", undefined, "not valid UTF-16LE"],
  ["82", "shift_jis", "not valid SHIFT_JIS"],
  ["31 00 00 00", "utf-32", '"utf-32", which is not known'],
])("%s in the charset %s is refused", async (digits, charset, cause) => {
  expect(() => decodeText(hex(digits), { ...TEXT, charset })).toThrow(cause);
  await expect(readAll(split(hex(digits), [1]), { ...TEXT, charset })).rejects.toThrow(cause);
});

test("JSON in UTF-8 or UTF-16 is read the same however it is split", async () => {
  const encode = fc.constantFrom(
    (text) => Buffer.from(text),
    (text) => Buffer.from(text, "utf16le"),
    (text) => Buffer.from(text, "utf16le").swap16(),
  );
  const mark = fc.constantFrom("", "\uFEFF");
  await check(
    fc.asyncProperty(fc.string({ unit: "grapheme" }), mark, encode, cuts, async (rest, bom, toBytes, offsets) => {
      fc.pre(!rest.startsWith("\0"));
      expect(await readAll(split(toBytes(`${bom}[${rest}`), offsets), JSON_TEXT)).toBe(`[${rest}`);
    }),
  );
});

test("any bytes give the same text, or the same refusal, whole or split", async () => {
  const byte = fc.constantFrom(0, 0x0a, 0x0a, 0x41, 0x41, 0x80, 0xbb, 0xbf, 0xc3, 0xd8, 0xef, 0xf0, 0x9f, 0xfe, 0xff);
  // Whole input gets a line number only in UTF-8.
  const outcome = (read) => read().catch(({ code, message }) => [code, message.replace(/(16.E) on line \d+/, "$1")]);
  const property = fc.asyncProperty(fc.array(byte), cuts, fc.boolean(), async (list, offsets, isJson) => {
    const [bytes, options] = [Uint8Array.from(list), { ...TEXT, isJson }];
    expect(await outcome(() => readAll(split(bytes, offsets), options))).toEqual(
      await outcome(async () => decodeText(bytes, options)),
    );
  });
  await check(property, 2000);
});
