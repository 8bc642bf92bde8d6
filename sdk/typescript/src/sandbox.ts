import { ExeatError, inBase64, type Transport } from "./transport.js";
import type {
  Exit,
  Grant,
  LogFilter,
  LogRecord,
  Output,
  Result,
  RunOptions,
  SandboxInfo,
  Span,
} from "./types.js";

type Event = Exit | { type: Output["type"]; data: string };

/** One sandbox that the gateway's machine has booted. With `await using`, it is removed at the end. */
export class Sandbox implements AsyncDisposable {
  readonly #transport: Transport;
  readonly #path: string;

  constructor(
    transport: Transport,
    readonly id: string,
    readonly name: string,
    /** What its launch warned of, such as that it is only emulated. */
    readonly notes: string[] = [],
  ) {
    this.#transport = transport;
    this.#path = `sandboxes/${encodeURIComponent(id)}`;
  }

  /** Yields output as it comes, and the exit last. A string is run by sh. Leaving early kills it. */
  async *stream(
    command: string | string[],
    options: RunOptions = {},
  ): AsyncGenerator<Output | Exit> {
    const { signal, stdin = "", ...rest } = options;
    const words = typeof command === "string" ? ["sh", "-c", command] : command;
    const body = { ...rest, command: words, stdin: inBase64(stdin) };
    for await (const event of this.#transport.lines<Event>("POST", `${this.#path}/exec`, {
      body,
      signal,
    })) {
      yield event.type === "exit"
        ? event
        : { type: event.type, data: Buffer.from(event.data, "base64") };
    }
  }

  /** Waits for its end, and keeps all that it prints: up to `output`, 64MiB by default. */
  async run(
    command: string | string[],
    { onOutput, ...options }: RunOptions & { onOutput?: (piece: Output) => void } = {},
  ): Promise<Result> {
    const kept = { stdout: [] as Uint8Array[], stderr: [] as Uint8Array[] };
    const text = (pieces: Uint8Array[]) => Buffer.concat(pieces).toString();
    for await (const event of this.stream(command, { output: "64MiB", ...options })) {
      if (event.type === "exit") {
        return {
          status: event.status,
          reason: event.reason,
          stdout: text(kept.stdout),
          stderr: text(kept.stderr),
        };
      }
      kept[event.type].push(event.data);
      onOutput?.(event);
    }
    throw new ExeatError("the gateway broke off before the command had ended");
  }

  read(path: string, limit = 256 << 20): Promise<Uint8Array> {
    return this.#transport.bytes("GET", `${this.#path}/file`, { query: { path } }, limit);
  }

  async readText(path: string): Promise<string> {
    return Buffer.from(await this.read(path)).toString();
  }

  /** As any file that is brought in, it marks the sandbox private. */
  async write(
    path: string,
    data: string | Uint8Array,
    options: { executable?: boolean } = {},
  ): Promise<void> {
    await this.#transport.json("PUT", `${this.#path}/file`, {
      body: Buffer.from(data),
      query: { ...options, path },
    });
  }

  grant(credential: string, terms: { for?: Span; uses?: number }): Promise<Grant> {
    return this.#transport.json("POST", "grants", {
      body: { ...terms, credential, sandbox: this.id },
    });
  }

  /** For `Client.create({snapshot: name})`. Only a VM has snapshots. */
  async snapshot(name: string): Promise<void> {
    await this.#transport.json("POST", `${this.#path}/snapshots`, { body: { name } });
  }

  /** Its records, oldest first. */
  log({ signal, ...query }: LogFilter = {}): AsyncGenerator<LogRecord> {
    return this.#transport.lines("GET", "log/stream", {
      query: { ...query, sandbox: this.id },
      signal,
    });
  }

  info(): Promise<SandboxInfo> {
    return this.#transport.json("GET", this.#path);
  }

  async pause(): Promise<void> {
    await this.#transport.json("POST", `${this.#path}/pause`);
  }

  async resume(): Promise<void> {
    await this.#transport.json("POST", `${this.#path}/resume`);
  }

  /** Takes its network away for good. */
  async revoke(): Promise<void> {
    await this.#transport.json("POST", `${this.#path}/revoke`);
  }

  /** Ends it, and applies the changes to its workspace unless told to `discard` them. */
  async remove(query: { discard?: boolean } = {}): Promise<void> {
    await this.#transport.json("DELETE", this.#path, { query });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    try {
      await this.remove();
    } catch (error) {
      if (!(error instanceof ExeatError && error.status === 404)) throw error;
    }
  }
}
