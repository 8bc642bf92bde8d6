// Uses all of the TypeScript SDK, on the gateway that test_sdks.py has started.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";

import { Client, type LogRecord } from "exeat";

const client = new Client();
await assert.rejects(client.create({ idleTimeout: "soon" }), { status: 400, field: "idle_timeout" });
await assert.rejects(new Client({ home: "/nonexistent" }).sandboxes(), /exeat serve/);

{
  const secrets = [{ env: "OWN_KEY", value: "a made-up key/7c1e-Basalt", hosts: ["own.test"] }];
  await using sandbox = await client.create({ profile: "agent", memory: "256MiB", secrets });
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, i) => i));

  // The second line comes only once the first has been seen.
  const seen = [];
  for await (const event of sandbox.stream("echo one; until test -e go; do sleep 0.1; done; echo two >&2; exit 3")) {
    seen.push(event.type === "exit" ? event.status : `${event.type} ${event.data.toString()}`);
    if (seen.length === 1) await sandbox.write("go", bytes);
  }
  assert.deepEqual(seen, ["stdout one\n", "stderr two\n", 3]);
  assert.deepEqual(await sandbox.read("go"), bytes);
  await assert.rejects(sandbox.read("/dev/zero", 1000), { field: "limit" });
  await assert.rejects(sandbox.read("missing"), { status: 400, field: "path" });
  await assert.rejects(sandbox.run("sleep 60", { signal: AbortSignal.timeout(500) }), { name: "TimeoutError" });

  const output = async (command: string, grants: string[] = []) => (await sandbox.run(command, { grants })).stdout;
  assert.equal((await sandbox.run(["cat"], { stdin: "h\u00e9" })).stdout, "h\u00e9");
  assert.equal(await output('curl -s -H "x-api-key: $OWN_KEY" https://own.test/'), "ok");
  const deploy = "curl -s https://deploy.test/";
  assert.match(await output(deploy), /not_granted/);
  assert.equal(await output(deploy, ["deploy"]), "ok");
  const grant = await sandbox.grant("deploy", { for: "1m" });
  assert.equal(await output(deploy), "ok");
  await client.closeGrant(grant.id);

  const deletion = output("curl -s -X DELETE https://own.test/");
  let held;
  while (!(held = (await client.approvals())[0])) await setTimeout(50);
  await client.approve(held.id);
  assert.equal(await deletion, "ok");

  await output("curl -s https://new.test/page");
  let denial: LogRecord | undefined;
  for await (const record of sandbox.log({ decision: "deny" })) denial = record;
  assert.equal((await client.allow({ from: String(denial?.id) })).rule, "GET new.test/page");
  for await (const record of client.log({ follow: true, type: "rule" })) {
    assert.equal(record.action, "added");
    break;
  }

  await sandbox.snapshot("ready");
  await using clone = await client.create({ snapshot: "ready" });
  assert.deepEqual(await clone.read("go"), bytes);
  await clone.pause();
  await clone.resume();
  await clone.revoke();
  assert.equal((await (await client.sandbox(clone.name)).info()).state, "revoked");
  await client.removeSnapshot("ready");
}
assert.deepEqual(await client.sandboxes(), []);
console.log("done");
