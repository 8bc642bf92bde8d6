// Runs a script in a fresh sandbox. Start `exeat serve` first.

import { Client } from "exeat";

const script = `
for n in 1 2 3; do echo "step $n"; done
curl --silent https://example.org/ >answer.json
`;

const sandbox = await new Client().create({ lifetime: "10m" });
try {
  await sandbox.write("job.sh", script);
  const result = await sandbox.run("sh job.sh", {
    onOutput: (piece) => process.stdout.write(piece.data),
  });
  console.log("exit status", result.status);
  process.stdout.write(await sandbox.readText("answer.json"));
  for await (const record of sandbox.log({ type: "request" })) {
    console.log(record.decision, record.method, record.host);
  }
} finally {
  await sandbox.remove();
}
