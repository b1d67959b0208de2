export interface JsonMistake {
  offset: number;
  /** Such as "a comma or }". */
  expected: string;
}

const SPACE = /[ \t\r\n]*/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON allows none in a string.
const STRING_START = /"(?:[^"\\\x00-\x1f]+|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*/y;
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

/** Where text stops being JSON. Browsers' own messages differ, and often give no place. */
export function findJsonMistake(text: string): JsonMistake | undefined {
  let offset = 0;
  const match = (pattern: RegExp): boolean => {
    pattern.lastIndex = offset;
    const isThere = pattern.test(text);
    if (isThere) offset = pattern.lastIndex;
    return isThere;
  };
  const take = (character: string): boolean => match(SPACE) && text[offset] === character && ++offset > 0;
  const mistake = (expected: string): JsonMistake => ({ offset, expected });
  const endOfString = (): JsonMistake | undefined => {
    if (text[offset] !== '"') return mistake(text[offset] === "\\" ? "a valid escape" : "a closing quote");
    offset++;
    return undefined;
  };

  const closers: string[] = [];
  for (;;) {
    if (closers.at(-1) === "}") {
      const inName = match(SPACE) && match(STRING_START) ? endOfString() : mistake("a name in double quotes");
      if (inName) return inName;
      if (!take(":")) return mistake("a colon");
    }
    const closer = take("{") ? "}" : take("[") ? "]" : undefined;
    if (closer === undefined) {
      const inValue = match(STRING_START) ? endOfString() : match(LITERAL) ? undefined : mistake("a value");
      if (inValue) return inValue;
    } else if (!take(closer)) {
      closers.push(closer);
      continue;
    }
    while (closers.length > 0 && take(closers.at(-1) as string)) closers.pop();
    if (closers.length === 0) return match(SPACE) && offset === text.length ? undefined : mistake("the end");
    if (!take(",")) return mistake(`a comma or ${closers.at(-1)}`);
  }
}
