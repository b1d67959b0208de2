import { type Fill, TEMPLATE, USER } from "./databases.js";

const DAY_MS = 86_400_000;

export function all(...fills: Fill[]): Fill {
  return (tools) => fills.flatMap((fill) => fill(tools));
}

/** `count` topics "job.N". The first `withMessage` have one message each, and the others have had theirs. */
export function topics(count: number, withMessage: number): Fill {
  return ({ numbers, start, now }) => [
    `INSERT INTO messages (id, topic, bytes, created_at, payload)
     SELECT ${start} + n, 'job.' || n, 1, ${now}, '1' FROM ${numbers(withMessage)}`,
    `INSERT INTO topics (name, created_id, last_message_id, message_count, bytes, sweep_at)
     SELECT topic, id, id, 1, 1, ${now + DAY_MS} FROM messages`,
    `INSERT INTO topics (name, created_id, last_message_id, message_count, bytes)
     SELECT 'job.' || n, ${start}, ${start}, 0, 0 FROM ${numbers(count)} WHERE n > ${withMessage}`,
    `UPDATE log SET head = head + ${withMessage}, last_created_at = ${now}, topic_count = ${count}, message_count = ${withMessage},
       message_bytes = (SELECT coalesce(sum(bytes), 0) FROM topics)`,
  ];
}

/** One for each topic "job.N.done". */
export function removalMarks(count: number): Fill {
  return ({ numbers, start, now }) => [
    `INSERT INTO marks (topic, removal, is_forced, from_id, through_id, created_at, reason)
     SELECT 'job.' || n || '.done', ${start} + n, 0, ${start} + n, ${start} + n, ${now}, 'RETENTION' FROM ${numbers(count)}`,
    `UPDATE log SET head = head + ${count}, last_removal = head + ${count}, removed_through = head + ${count}`,
  ];
}

/** Each has one pattern, and is named after it. `pattern` is SQL that may use `n`. */
export function consumers(count: number, pattern: string, shape: string): Fill {
  const name = `replace(replace(${pattern}, '*', 'any'), '>', 'all')`;
  return ({ numbers }) => [
    `INSERT INTO consumers (name, record)
     SELECT ${name}, replace(replace(record, '["${TEMPLATE}"]', '["' || ${pattern} || '"]'), '${TEMPLATE}', ${name})
     FROM ${numbers(count)}, consumers WHERE name = '${TEMPLATE}'`,
    `INSERT INTO consumer_patterns (pattern, consumer, shape) SELECT ${pattern}, ${name}, '${shape}' FROM ${numbers(count)}`,
  ];
}

/** Of the consumer `TEMPLATE`, which has no other messages. */
export function deadLetters(count: number): Fill {
  return ({ numbers, start, now }) => [
    `INSERT INTO messages (id, topic, bytes, created_at, payload)
     SELECT ${start} + n, '${TEMPLATE}', 1, ${now}, '1' FROM ${numbers(count)}`,
    `INSERT INTO topics (name, created_id, last_message_id, message_count, bytes, sweep_at)
     VALUES ('${TEMPLATE}', ${start + 1}, ${start + count}, ${count}, ${count}, ${now + DAY_MS})`,
    `INSERT INTO holds (consumer, message_id, state, attempts, lease, is_given_back, failed_at)
     SELECT topic, id, 'dead', 1, 1, 1, ${now} FROM messages`,
    `UPDATE consumers SET record =
       replace(replace(record, '"dead":0', '"dead":${count}'), '"reached":${start}', '"reached":${start + count}')`,
    `UPDATE log SET head = head + ${count}, last_created_at = ${now}, topic_count = 1, message_count = ${count},
       message_bytes = (SELECT coalesce(sum(bytes), 0) FROM topics)`,
  ];
}

/** Of clients that have left. */
export function resumeRecords(count: number): Fill {
  return ({ numbers, start, now }) => [
    `INSERT INTO bookmarks (key, user_name, position, expires_at)
     SELECT 'closed tab ' || n, '${USER}', ${start}, ${now + DAY_MS / 2} + n FROM ${numbers(count)}`,
    `INSERT INTO bookmark_counts (user_name, bookmark_count) VALUES ('${USER}', ${count})`,
  ];
}
