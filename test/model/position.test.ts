import fc from "fast-check";
import { expect, test } from "vitest";
import { formatId } from "../../src/model/position.js";
import { check } from "../support/properties.js";

test("an id is written as String would write it", () => {
  const nearBillions = fc.tuple(fc.nat(9_000_000), fc.nat(2)).map(([high, step]) => Math.max(high * 1e9 + step - 1, 0));
  check(
    fc.property(fc.oneof(fc.maxSafeNat(), fc.nat(), nearBillions), (id) => void expect(formatId(id)).toBe(String(id))),
  );
});
