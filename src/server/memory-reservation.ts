import type { Operation } from "../graphql/execute/executor.js";
import { countValues } from "../model/json/size.js";
import { type Limits, limitExceeded } from "../model/limits.js";
import { intake, type Release } from "./intake.js";

/** Each byte is held as text, parsed, and as the text to be stored. */
const WEIGHT_PER_BYTE = 3;
/** Parsed, a value takes up to this much, however short it is as text. */
const WEIGHT_PER_VALUE = 64;

/** The memory that one request holds, from when it is parsed until it is answered. */
export class MemoryReservation {
  #values = 0;
  #weight = 0;
  #releases: Release[] = [];

  /** Once the request has had its turn at the intake. */
  constructor(
    private readonly bytes: number,
    private readonly limits: Limits,
  ) {
    this.#add(bytes * WEIGHT_PER_BYTE);
  }

  /** Call this with each JSON text in the request before parsing it. It throws if they have too many values. */
  admit(json: string): string {
    this.admitValues(countValues(json, this.limits.maxRequestValues - this.#values));
    return json;
  }

  /** The same, for text that has been counted. */
  admitValues(values: number): void {
    const { limits } = this;
    this.#values += values;
    if (this.#values > limits.maxRequestValues) {
      throw limitExceeded(limits, "maxRequestValues", "The request has too many JSON values", "Send smaller batches.");
    }
    this.#add(values * WEIGHT_PER_VALUE);
  }

  /** Call this before running the operation. It throws if that may linger, and there is no room for it to. */
  keepFor(operation: Operation, user: string | null): void {
    this.#add(operation.weight);
    if (!operation.mayLinger) return;
    this.release();
    // Its text is not kept.
    const release = intake.lodge(user, this.#weight - this.bytes);
    if (release !== undefined) this.#releases.push(release);
  }

  release(): void {
    for (const release of this.#releases.splice(0)) release();
  }

  #add(weight: number): void {
    this.#weight += weight;
    if (weight > 0) this.#releases.push(intake.hold(this.bytes, weight));
  }
}
