// The baseline's process.
import { inMemory, insertAndNotify } from "./yoga-backends.js";
import { createBaselineSchema } from "./yoga-schema.js";
import { serveWithYoga } from "./yoga-server.js";

const [url, dbSchema] = process.argv.slice(2);
serveWithYoga(
  await createBaselineSchema((deliver) =>
    url && dbSchema ? insertAndNotify(deliver, url, dbSchema) : inMemory(deliver),
  ),
);
