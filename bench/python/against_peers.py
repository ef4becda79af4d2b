"""Compares `warpwise run` with Triton's interpreter and with device="cpu". The stacks and warpwise must be on PATH."""

import json
import os
import subprocess
import sys
from pathlib import Path

WORKLOADS = str(Path(__file__).with_name("workloads.py"))


def measure(command: list[str], **variables: str) -> dict[str, float]:
    done = subprocess.run(command, env={**os.environ, **variables}, stdout=subprocess.PIPE, check=True)
    return dict(json.loads(done.stdout))


def main() -> None:
    peer = measure(["python3", WORKLOADS, "cpu"], TRITON_INTERPRET="1")
    checked = measure(["warpwise", "run", WORKLOADS, *sys.argv[1:], "--", "cuda"])
    for name, seconds in checked.items():
        print(f"{name:10} {seconds:6.3f} CPU seconds, against {peer[name]:6.3f}: {seconds / peer[name]:.2f} times")


if __name__ == "__main__":
    main()
