"""`vllm bench serve` on a machine with no accelerator. Takes the same arguments."""

import sys

import serve  # noqa: F401 (It sets the platform.)
from vllm.entrypoints.cli.main import main

sys.argv[1:1] = ["bench", "serve"]
main()
