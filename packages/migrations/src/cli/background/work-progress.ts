import type { MultiBar, SingleBar } from "cli-progress";
import type { BackgroundStatus, WorkEvent } from "../../background/types";
import { errorText } from "../../partitions/tables";
import { printable } from "../printable";
import { keyText, progressText } from "./words";

/** Work can run for months, so what keeps being true is said only this often. */
const REPEAT_MS = 10_000;

const REASONS = { "replication-lag": "a replica is lagging", unhealthy: "the health check is failing" };

function createBars(): MultiBar {
  const { MultiBar, Presets } = require("cli-progress") as typeof import("cli-progress");
  const options = { format: "{bar} {text}", barsize: 20, clearOnComplete: true, linewrap: true };
  return new MultiBar(options, Presets.shades_classic);
}

/** Turns a worker's events into a bar for each background migration on a terminal, and into plain lines elsewhere. */
export class WorkProgress {
  #screen: { readonly group: MultiBar; readonly bars: Map<string, SingleBar> } | undefined;
  readonly #advice = new Set<string>();
  readonly #saidAt = new Map<string, number>();

  stop(): void {
    this.#screen?.group.stop();
    this.#screen = undefined;
  }

  show(event: WorkEvent): void {
    const { name } = event;
    switch (event.event) {
      case "progress":
        return process.stderr.isTTY ? this.#draw(event.status) : this.#repeat(event, progressText(event.status));
      case "holding":
        return this.#repeat(event, `holding back, because ${REASONS[event.reason]}`);
      case "retrying":
        return this.#repeat(event, `retrying after: ${errorText(event.error)}`);
      case "quarantined":
        return this.#say(name, `quarantined the row ${keyText(event.key)}: ${errorText(event.error)}`);
      case "failed":
        return this.#say(name, `failed: ${errorText(event.error)}`);
      case "skipped":
        return this.#say(name, "skipped, because this code does not have its migration as it was applied");
      case "ready": {
        // The tables of one conversion share their advice.
        const isNews = !this.#advice.has(event.message);
        this.#advice.add(event.message);
        return this.#say(name, isNews ? `ready. ${event.message}` : "ready");
      }
      case "finished":
        return this.#say(name, "finished");
    }
  }

  #draw(status: BackgroundStatus): void {
    const { group, bars } = (this.#screen ??= { group: createBars(), bars: new Map<string, SingleBar>() });
    const payload = { text: `${printable(status.name)}: ${progressText(status)}` };
    const bar = bars.get(status.name) ?? group.create(1, status.progress, payload);
    bars.set(status.name, bar);
    bar.update(status.progress, payload);
    group.update();
  }

  #repeat({ event, name }: WorkEvent, text: string): void {
    const topic = `${event} ${name}`;
    if (performance.now() - (this.#saidAt.get(topic) ?? -Infinity) < REPEAT_MS) return;
    this.#saidAt.set(topic, performance.now());
    this.#say(name, text);
  }

  /** The bars of what still runs come back with the next progress event. */
  #say(name: string, text: string): void {
    this.stop();
    process.stderr.write(`${printable(`${name || "worker"}: ${text}`)}\n`);
  }
}
