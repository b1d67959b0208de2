const QUOTE = 0x22;
const DIGIT_ZERO = 0x30;
const BEFORE_ID = '"messages":{"id":"';
/** The end of the last field, a string, then of the message, the data, the result and the frame. */
const TAIL_BYTES = '"}}}}'.length;

/**
 * Recognises a subscription's deliveries without parsing them, which would cost more than a fast server
 * spends on sending them. It learns how one that was parsed in full begins and ends. The beginning holds the
 * operation id and the frame's type, and `errors`, whether before or after `data`, would change one of the two.
 */
export class DeliveryShape {
  private readonly headBytes: number;

  /** Undefined if the sample is laid out in a way that we do not know. */
  static learn(sample: Buffer): DeliveryShape | undefined {
    const index = sample.indexOf(BEFORE_ID);
    if (index === -1) return undefined;
    const head = Buffer.from(sample.subarray(0, index + BEFORE_ID.length));
    return new DeliveryShape(viewOf(head), viewOf(Buffer.from(sample.subarray(-TAIL_BYTES))));
  }

  private constructor(
    private readonly head: DataView,
    private readonly tail: DataView,
  ) {
    this.headBytes = head.byteLength;
  }

  /** The id of the message in `bytes[start..end)`, or undefined if that text has another shape. */
  readMessageId(bytes: Buffer, start: number, end: number): number | undefined {
    const idStart = start + this.headBytes;
    const tailStart = end - TAIL_BYTES;
    if (idStart >= tailStart) return undefined;
    const view = viewOf(bytes);
    if (!holdsAt(view, start, this.head, this.headBytes) || !holdsAt(view, tailStart, this.tail, TAIL_BYTES)) {
      return undefined;
    }
    let id = 0;
    for (let index = idStart; index < tailStart && bytes[index] !== QUOTE; index++) {
      id = id * 10 + ((bytes[index] as number) - DIGIT_ZERO);
    }
    return id;
  }
}

// Four bytes at a time. Buffer.compare would cross into native code, which costs more than these few bytes do.
function holdsAt(view: DataView, offset: number, expected: DataView, length: number): boolean {
  const lastWord = length - 4;
  for (let index = 0; index < lastWord; index += 4) {
    if (view.getInt32(offset + index, true) !== expected.getInt32(index, true)) return false;
  }
  return view.getInt32(offset + lastWord, true) === expected.getInt32(lastWord, true);
}

/** The frames of one chunk come in a row, so one remembered view serves them all. */
let latest: { bytes: Buffer; view: DataView } | undefined;

function viewOf(bytes: Buffer): DataView {
  if (latest?.bytes !== bytes) latest = { bytes, view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length) };
  return latest.view;
}
