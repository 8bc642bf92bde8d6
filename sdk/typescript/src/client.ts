import { Sandbox } from "./sandbox.js";
import { type Call, type ClientOptions, inBase64, Transport } from "./transport.js";
import type {
  AllowOptions,
  Approval,
  CreateOptions,
  LogFilter,
  LogRecord,
  Rule,
  SandboxInfo,
} from "./types.js";

/** One gateway. */
export class Client {
  readonly #transport: Transport;

  constructor(options: ClientOptions = {}) {
    this.#transport = new Transport(options);
  }

  /** Boots a sandbox. It stays until it is removed, or its `lifetime` is over. */
  async create(options: CreateOptions = {}): Promise<Sandbox> {
    const secrets = options.secrets?.map((secret) => ({
      ...secret,
      value: inBase64(secret.value),
    }));
    const made = await this.call<{ id: string; name: string; notes?: string[] }>(
      "POST",
      "sandboxes/create",
      { body: { ...options, secrets } },
    );
    return new Sandbox(this.#transport, made.id, made.name, made.notes);
  }

  async sandbox(idOrName: string): Promise<Sandbox> {
    const found = await this.call<SandboxInfo>("GET", `sandboxes/${encodeURIComponent(idOrName)}`);
    return new Sandbox(this.#transport, found.id, found.name);
  }

  sandboxes(): Promise<SandboxInfo[]> {
    return this.call("GET", "sandboxes");
  }

  async closeGrant(id: string): Promise<void> {
    await this.call("DELETE", `grants/${encodeURIComponent(id)}`);
  }

  async removeSnapshot(name: string): Promise<void> {
    await this.call("DELETE", `snapshots/${encodeURIComponent(name)}`);
  }

  /** Oldest first. With `follow`, it goes on until it is left or aborted. */
  log({ signal, ...query }: LogFilter & { sandbox?: string } = {}): AsyncGenerator<LogRecord> {
    return this.#transport.lines("GET", "log/stream", { query, signal });
  }

  approvals(): Promise<Approval[]> {
    return this.call("GET", "approvals");
  }

  async approve(id: string, scope: "once" | "sandbox" = "once"): Promise<void> {
    await this.call("POST", `approvals/${encodeURIComponent(id)}/approve`, { body: { scope } });
  }

  async deny(id: string, message?: string): Promise<void> {
    await this.call("POST", `approvals/${encodeURIComponent(id)}/deny`, { body: { message } });
  }

  /** As `exeat allow`. */
  allow(body: AllowOptions): Promise<Rule> {
    return this.call("POST", "rules", { body });
  }

  /** Any other call that answers in JSON. `path` follows "/v1/". */
  call<T = unknown>(method: string, path: string, call: Call = {}): Promise<T> {
    return this.#transport.json(method, path, call);
  }
}
