// HTTP to the gateway: on its Unix socket, or over TLS with a token.

import { closeSync, openSync, readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { homedir } from "node:os";
import { join } from "node:path";

/** The defaults are $EXEAT_URL, $EXEAT_TOKEN, $EXEAT_CA_FILE and $EXEAT_HOME. */
export interface ClientOptions {
  /** Without one, the socket of the gateway that runs in `home` is used. */
  url?: string;
  token?: string;
  caFile?: string;
  home?: string;
}

export interface Call {
  body?: object;
  query?: Record<string, string | number | boolean | undefined>;
  signal?: AbortSignal | undefined;
}

export class ExeatError extends Error {
  override name = "ExeatError";

  constructor(
    message: string,
    /** Undefined if the gateway gave no answer. */
    readonly status?: number,
    /** The argument at fault, as the API names it. */
    readonly field?: string,
  ) {
    super(message);
  }
}

export const inBase64 = (data: string | Uint8Array): string => Buffer.from(data).toString("base64");

function variable(name: string): string | undefined {
  const value = process.env[name];
  return value === "" ? undefined : value;
}

function encoded(body: object | undefined): string | Uint8Array | undefined {
  if (body === undefined || body instanceof Uint8Array) return body;
  const inSnakeCase = (key: string) => key.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`);
  return JSON.stringify(
    Object.fromEntries(Object.entries(body).map(([key, value]) => [inSnakeCase(key), value])),
  );
}

/** Leaving it early hangs up. */
async function* piecesOf(
  answer: http.IncomingMessage,
  signal?: AbortSignal,
): AsyncGenerator<Buffer> {
  try {
    yield* answer as AsyncIterable<Buffer>;
  } catch (error) {
    signal?.throwIfAborted();
    throw new ExeatError(`the gateway broke off its answer: ${String(error)}`);
  }
}

async function whole(pieces: AsyncIterable<Buffer>, limit = Infinity): Promise<Buffer> {
  const kept: Buffer[] = [];
  let size = 0;
  for await (const piece of pieces) {
    size += piece.length;
    if (size > limit)
      throw new ExeatError(
        `it is over ${String(limit)} bytes; raise the limit`,
        undefined,
        "limit",
      );
    kept.push(piece);
  }
  return Buffer.concat(kept);
}

function refusal(status: number | undefined, text: string): ExeatError {
  try {
    const { error } = JSON.parse(text) as { error: { message: string; field?: string } };
    return new ExeatError(error.message, status, error.field);
  } catch {
    return new ExeatError(`the answer ${String(status)} is not the gateway's`, status);
  }
}

/** Each call has a connection of its own. */
export class Transport {
  readonly #url: string | undefined;
  readonly #tls: https.RequestOptions = {};
  readonly #home: string;

  constructor(options: ClientOptions) {
    const state = variable("XDG_STATE_HOME") ?? join(homedir(), ".local/state");
    this.#home = options.home ?? variable("EXEAT_HOME") ?? join(state, "exeat");
    this.#url = options.url ?? (options.home ? undefined : variable("EXEAT_URL"));
    if (this.#url === undefined) return;
    const token = options.token ?? variable("EXEAT_TOKEN");
    const caFile = options.caFile ?? variable("EXEAT_CA_FILE");
    if (!this.#url.startsWith("https://")) {
      throw new ExeatError(
        "the API is served only over TLS; start the url with https://",
        undefined,
        "url",
      );
    }
    if (!token)
      throw new ExeatError(
        "a url needs a token; make one with `exeat token create`",
        undefined,
        "token",
      );
    this.#tls = {
      headers: { authorization: `Bearer ${token.trim()}` },
      ...(caFile && { ca: readFileSync(caFile) }),
    };
  }

  async bytes(method: string, path: string, call: Call = {}, limit = Infinity): Promise<Buffer> {
    return whole(await this.#open(method, path, call), limit);
  }

  async json<T>(method: string, path: string, call: Call = {}): Promise<T> {
    return JSON.parse((await this.bytes(method, path, call)).toString()) as T;
  }

  /** The lines are ASCII, so a piece never ends inside a character. */
  async *lines<T>(method: string, path: string, call: Call): AsyncGenerator<T> {
    let unread = "";
    for await (const piece of await this.#open(method, path, call)) {
      const lines = (unread + piece.toString()).split("\n");
      unread = lines.pop() ?? "";
      for (const line of lines) yield JSON.parse(line) as T;
    }
  }

  async #open(
    method: string,
    path: string,
    { body, query = {}, signal }: Call,
  ): Promise<AsyncGenerator<Buffer>> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(
      given.map(([key, value]): [string, string] => [key, String(value)]),
    );
    const options = {
      method,
      path: `/v1/${path}?${search.toString()}`,
      agent: false,
      ...(signal && { signal }),
    };
    let answer;
    try {
      answer = await this.#send(options, encoded(body));
    } catch (error) {
      signal?.throwIfAborted();
      const cure = this.#url
        ? "check the url, and that caFile has its CA"
        : "start one with `exeat serve`";
      throw new ExeatError(
        `cannot reach a gateway at ${this.#url ?? this.#home}: ${String(error)}; ${cure}`,
      );
    }
    const pieces = piecesOf(answer, signal);
    if (answer.statusCode !== 200)
      throw refusal(answer.statusCode, (await whole(pieces)).toString());
    return pieces;
  }

  async #send(
    options: http.RequestOptions,
    body?: string | Uint8Array,
  ): Promise<http.IncomingMessage> {
    // The home's path may be longer than a socket's can be.
    const folder = this.#url ? undefined : openSync(this.#home, "r");
    try {
      return await new Promise((resolve, reject) => {
        const request = this.#url
          ? https.request(this.#url, { ...options, ...this.#tls }, resolve)
          : http.request(
              { ...options, socketPath: `/proc/self/fd/${String(folder)}/admin.sock` },
              resolve,
            );
        request.on("error", reject).end(body);
      });
    } finally {
      if (folder !== undefined) closeSync(folder);
    }
  }
}
