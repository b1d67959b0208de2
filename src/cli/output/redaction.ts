const HIDDEN = "***";
/** A shorter one, such as "dev", is also part of ordinary words, and hiding it there would give it away. */
const MIN_SECRET_LENGTH = 8;

/** Each has the part to keep as its first group. */
const SECRET_SHAPES = [
  // A JWT, and any other bearer token.
  /()(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*/g,
  /(\bBearer )[\w.~+/=-]+/gi,
  // The user and password in a URL, and the query of a URL or a path.
  /(:\/\/)[^\s/]+(?=@)/g,
  /((?<=[^\s?])\?)(?=[\w%.~-])[^\s"]+/g,
];

/** The broker puts no secret in what it reports. This is for the words of libraries, and of our own mistakes. */
export function redactor(secrets: readonly string[]): (text: string) => string {
  const given = secrets.filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  return (text) =>
    SECRET_SHAPES.reduce(
      (shown, shape) => shown.replace(shape, `$1${HIDDEN}`),
      given.reduce((shown, secret) => shown.replaceAll(secret, HIDDEN), text),
    );
}
