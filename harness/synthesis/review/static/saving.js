// Sends decisions at once and in order, and keeps trying until the server has them on disk.

const RETRY_MS = 1000;
const PATIENCE_MS = 15000;
const MOST_AT_ONCE = 200;

export async function ask(address, options = {}) {
  const reply = await fetch(address, options).catch(() => {
    throw new Error("The server does not answer. Run harness data review again, on the same port.");
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

export class Saver {
  waiting = [];
  failure = "";

  constructor(key, onChange) {
    Object.assign(this, { key, onChange });
    addEventListener("beforeunload", event => this.waiting.length && event.preventDefault());
  }

  save(decision) {
    if (this.waiting.push(structuredClone(decision)) === 1) this.#send();
    this.onChange();
  }

  async #send() {
    while (this.waiting.length) {
      const decisions = this.waiting.slice(0, MOST_AT_ONCE);
      try {
        const rates = await ask("decisions", {
          method: "POST",
          headers: { "Content-Type": "application/json" },
          body: JSON.stringify({ key: this.key, decisions }),
          signal: AbortSignal.timeout(PATIENCE_MS),
        });
        this.waiting.splice(0, decisions.length);
        this.failure = "";
        this.onChange(rates);
      } catch (error) {
        this.failure = error.message;
        this.onChange();
        await new Promise(resolve => setTimeout(resolve, RETRY_MS));
      }
    }
  }
}
