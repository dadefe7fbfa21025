"""Run each from the checkout's root, on an idle machine: `uv run python -m benchmarks.page`."""

import sys
from pathlib import Path

ACCEPTANCE = Path(__file__).parent.parent / "tests/acceptance"
sys.path.insert(0, str(ACCEPTANCE))
