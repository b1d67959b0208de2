// The scheduler itself: a graph of tasks, and the commands that change it. It knows nothing of the broker.
import { EventEmitter } from "node:events";

const GRAPH = { fetch: [], model: ["fetch"], plot: ["model"], archive: ["model"] };

export class Scheduler extends EventEmitter {
  /** By name. Each is waiting, held, running or succeeded. */
  tasks = new Map(Object.keys(GRAPH).map((name) => [name, { name, cycle: 1, state: "waiting" }]));

  /** Finishes the running tasks and starts those that are ready. Once all have succeeded, the next cycle begins. */
  tick() {
    const tasks = [...this.tasks.values()];
    const hasSucceeded = (name) => this.tasks.get(name).state === "succeeded";
    if (tasks.every(({ name }) => hasSucceeded(name))) {
      for (const task of tasks) this.#change(task, { cycle: task.cycle + 1, state: "waiting" });
    }
    for (const task of this.tasks.values()) {
      if (task.state === "running") this.#change(task, { state: "succeeded" });
      else if (task.state === "waiting" && GRAPH[task.name].every(hasSucceeded))
        this.#change(task, { state: "running" });
    }
  }

  /** Gives the task as the command has left it, or throws the reason why it cannot be done. */
  command(verb, name) {
    const task = this.tasks.get(name);
    if (task === undefined) throw new Error(`There is no task "${name}".`);
    if (verb !== "hold" && verb !== "release") throw new Error(`There is no command "${verb}". Use hold or release.`);
    const [from, to] = verb === "hold" ? ["waiting", "held"] : ["held", "waiting"];
    if (task.state !== from) throw new Error(`Cannot ${verb} ${name}: it is ${task.state}, not ${from}.`);
    return this.#change(task, { state: to });
  }

  #change(task, changes) {
    const changed = { ...task, ...changes };
    this.tasks.set(task.name, changed);
    this.emit("change", changed);
    return changed;
  }
}
