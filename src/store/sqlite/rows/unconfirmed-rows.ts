import { crc32 } from "node:zlib";
import type { UnconfirmedRows } from "../../../rules/ports/unconfirmed-rows.js";
import {
  ANSWER_GROUP_COLUMNS,
  type AnswerGroupRow,
  fromAnswerGroupRow,
  toAnswerGroupRow,
} from "../../columns/unconfirmed-columns.js";
import { placeholders, type Statements } from "../statements.js";

const INSERT = `INSERT INTO unconfirmed_answers (${ANSWER_GROUP_COLUMNS}) VALUES (${placeholders(ANSWER_GROUP_COLUMNS)})`;
const WITH_IDS = "WHERE first_id IN (SELECT value FROM json_each(?))";

export function unconfirmedRows(sql: Statements, index: AnswerIndex): UnconfirmedRows {
  return {
    crc32,

    async answerGroups(keys) {
      const ids = index.groupIdsOf(keys);
      if (ids.length === 0) return [];
      const query = `SELECT ${ANSWER_GROUP_COLUMNS} FROM unconfirmed_answers ${WITH_IDS}`;
      return sql.arrays<AnswerGroupRow>(query, JSON.stringify(ids)).map(fromAnswerGroupRow);
    },

    async saveAnswerGroups(groups) {
      for (const group of groups) {
        sql.run(INSERT, ...toAnswerGroupRow(group));
        index.add(group.id, group.keys);
      }
    },

    async deleteAnswerGroups(ids) {
      sql.run(`DELETE FROM unconfirmed_answers ${WITH_IDS}`, JSON.stringify(ids));
      for (const id of ids) index.remove(id);
    },

    async oldestAnswerGroups(limit) {
      return sql.rows(
        `SELECT first_id AS id, created_at AS createdAt, answer_count AS answerCount
         FROM unconfirmed_answers ORDER BY first_id LIMIT ?`,
        limit,
      );
    },

    async countAnswers() {
      return index.answerCount;
    },
  };
}

/**
 * Finds a key's group. It is in memory because keys are random: on disk, each publish would write a page of the index.
 * The one writer makes every change to the table, and calls `commit` or `rollBack` at the end of each transaction.
 */
export class AnswerIndex {
  answerCount = 0;
  readonly #groupIds = new Map<string, number>();
  readonly #keysByGroup = new Map<number, readonly string[]>();
  #undo: (() => void)[] = [];

  constructor(sql: Statements) {
    const rows = sql.prepare("SELECT first_id, keys FROM unconfirmed_answers ORDER BY first_id").raw().iterate();
    for (const [id, keys] of rows as Iterable<[number, string]>) this.#add(id, keys.split(" "));
  }

  groupIdsOf(keys: readonly string[]): number[] {
    return keys.map((key) => this.#groupIds.get(key)).filter((id) => id !== undefined);
  }

  add(id: number, keys: readonly string[]): void {
    this.#add(id, keys);
    this.#undo.push(() => this.#remove(id, keys));
  }

  remove(id: number): void {
    const keys = this.#keysByGroup.get(id);
    if (keys === undefined) return;
    this.#remove(id, keys);
    this.#undo.push(() => this.#add(id, keys));
  }

  commit(): void {
    this.#undo = [];
  }

  rollBack(): void {
    for (const undo of this.#undo.splice(0).reverse()) undo();
  }

  #add(id: number, keys: readonly string[]): void {
    this.answerCount += keys.length;
    this.#keysByGroup.set(id, keys);
    for (const key of keys) this.#groupIds.set(key, id);
  }

  #remove(id: number, keys: readonly string[]): void {
    this.answerCount -= keys.length;
    this.#keysByGroup.delete(id);
    for (const key of keys) if (this.#groupIds.get(key) === id) this.#groupIds.delete(key);
  }
}
