export { Client } from "./client.js";
export { Sandbox } from "./sandbox.js";
export { type ClientOptions, ExeatError } from "./transport.js";
export type * from "./types.js";
