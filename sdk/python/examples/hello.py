"""Runs a script in a fresh sandbox. Start `exeat serve` first."""

import sys

from exeat import Client

SCRIPT = """\
for n in 1 2 3; do echo "step $n"; done
curl --silent https://example.org/ >answer.json
"""

with Client().create(lifetime="10m") as sandbox:
    sandbox.write("job.sh", SCRIPT)
    result = sandbox.run("sh job.sh", on_output=lambda piece: sys.stdout.buffer.write(piece.data))
    print("exit status", result.status)
    print(sandbox.read_text("answer.json"), end="")
    for record in sandbox.log(type="request"):
        print(record["decision"], record["method"], record["host"])
