// What calls take and give. `exeat schema api` describes every member.

/** Such as "90s" or "1h30m". */
export type Span = string;
export type Mark = "private" | "untrusted";

/** A key for one sandbox, which finds a placeholder in the variable `env`. */
export interface Secret {
  env: string;
  value: string | Uint8Array;
  /** Where it may go. None are needed for the key of a preset. */
  hosts?: string[];
}

/** The flags of `exeat sandbox create`. */
export interface CreateOptions {
  profile?: string;
  name?: string;
  user?: string;
  allow?: string[];
  presets?: string[];
  secrets?: Secret[];
  marks?: Mark[];
  labels?: Record<string, string>;
  env?: Record<string, string>;
  isolation?: "vm" | "gvisor" | "process";
  requireKvm?: boolean;
  image?: string;
  cpus?: number;
  memory?: string;
  disk?: string;
  processes?: number;
  workspace?: string;
  snapshot?: string;
  timeout?: Span;
  output?: string;
  lifetime?: Span;
  idleTimeout?: Span;
}

export interface RunOptions {
  env?: Record<string, string>;
  workdir?: string;
  /** Credentials that the sandbox may use while the command runs. */
  grants?: string[];
  timeout?: Span;
  output?: string;
  stdin?: string | Uint8Array;
  /** Aborting kills the command. */
  signal?: AbortSignal;
}

export interface Output {
  type: "stdout" | "stderr";
  data: Uint8Array;
}

export interface Exit {
  type: "exit";
  /** 125 if exeat had to end the command. */
  status: number;
  /** "exited", or the limit that it met, such as "timeout". */
  reason: string;
}

export interface Result {
  status: number;
  reason: string;
  stdout: string;
  stderr: string;
}

export interface LogFilter {
  host?: string;
  decision?: "allow" | "deny" | "observed";
  type?: string;
  id?: string;
  text?: string;
  since?: string;
  until?: string;
  on?: string;
  user?: string;
  credential?: string;
  /** NAME=VALUE, or NAME for any value. */
  label?: string;
  /** Go on with new records. */
  follow?: boolean;
  signal?: AbortSignal;
}

/** Its other members depend on its type. */
export interface LogRecord {
  seq: number;
  time: string;
  type: string;
  [member: string]: unknown;
}

export interface Grant {
  id: string;
  credential: string;
  sandbox: string;
  expires: string | null;
  uses: number | null;
}

export interface AllowOptions {
  rule?: string;
  /** The id of a denied request. */
  from?: string;
  profile?: string;
  sandbox?: string;
  ttl?: Span;
  credential?: string;
}

export interface Rule {
  id: string;
  rule: string;
  profile: string;
  sandbox: string | null;
  expires: string | null;
}

export interface Approval {
  id: string;
  sandbox: string;
  sandbox_name: string;
  method: string;
  url: string;
  rules: string[];
  expires: string;
  preview: {
    headers: { name: string; value: string }[];
    body: string;
    is_cut: boolean;
    opens_a_stream: boolean;
  };
}

export interface SandboxInfo {
  id: string;
  name: string;
  state: string;
  profile: string;
  user: string | null;
  marks: Mark[];
  labels: Record<string, string>;
}
