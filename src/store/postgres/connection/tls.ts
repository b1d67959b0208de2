import pg from "pg";

const TLS_OPTION = /^(ssl\w*|uselibpqcompat)=/;

/**
 * Gives each new connection its address and TLS settings. Certificate files are read anew each time, so that they can
 * be replaced, and the last good ones serve while they cannot be read: pg would throw where nothing can catch it.
 */
export function addressReader(url: string): () => pg.ClientConfig {
  const [, base, query = ""] = /^([^?#]*)(?:\?([^#]*))?/.exec(url) as RegExpExecArray;
  const options = query.split("&");
  const connectionString = `${base}?${options.filter((option) => !TLS_OPTION.test(option)).join("&")}`;
  const sslnegotiation = new URLSearchParams(query).get("sslnegotiation") ?? undefined;
  // By default pg treats every sslmode as verify-full, and would refuse a URL that works in psql.
  const meaning = options.includes("sslmode=no-verify") ? "" : "uselibpqcompat=true&";
  const readTls = (): pg.ClientConfig["ssl"] => new pg.Client({ connectionString: `${base}?${meaning}${query}` }).ssl;

  let ssl = readTls();
  return () => {
    try {
      ssl = readTls();
    } catch {
      // Keep the last good files. If they no longer work, the connection fails and says why.
    }
    return { connectionString, ssl, sslnegotiation } as pg.ClientConfig;
  };
}
