// Task state on the topic "tasks", with a key for each task. Nothing is published while nobody listens.
export class TaskFeed {
  /** The state of each task as it was last published. */
  #published = new Map();
  #caughtUp = Promise.resolve();

  constructor(broker, scheduler) {
    this.broker = broker;
    this.scheduler = scheduler;
  }

  async produceWhileHeard() {
    const publish = () => this.#catchUp().catch(console.error);
    for await (const count of this.broker.watchListeners("tasks", { exact: true })) {
      this.scheduler.off("change", publish);
      if (count === 0) continue;
      this.scheduler.on("change", publish);
      await publish();
    }
  }

  /** Pages that give each task's latest state, and then every change. */
  async follow() {
    // What is stored is as old as the last listener.
    await this.#catchUp();
    return this.broker.pages("tasks", { latestPerKey: true, limit: 1000 });
  }

  #catchUp() {
    const changed = [...this.scheduler.tasks.values()].filter((task) => this.#published.get(task.name) !== task);
    if (changed.length === 0) return this.#caughtUp;
    for (const task of changed) this.#published.set(task.name, task);
    const inputs = changed.map((task) => ({ topic: "tasks", key: task.name, payload: task }));
    this.#caughtUp = this.broker.publishBatch(inputs).catch((error) => {
      this.#published.clear();
      throw error;
    });
    return this.#caughtUp;
  }
}
