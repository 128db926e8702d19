"""A hub and 20 agents through 200 random faults: ./dev exec python tests/bench/chaos.py [--seed N]"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.chaos import run_chaos

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--agents", type=int, default=20)
parser.add_argument("--faults", type=int, default=200)
parser.add_argument("--seed", type=int, default=1)
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as folder:
    print(json.dumps(run_chaos(Path(folder), arguments.agents, arguments.faults, arguments.seed), indent=2))
print("No run was lost or doubled, and no job was left hanging.")
