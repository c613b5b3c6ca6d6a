import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MR = Path(os.environ.get("MR", ROOT / "target/release/mr"))
JOBS = ROOT / "target/jobs"
TRIALS = ROOT / "target/chaos"
COMPILED = TRIALS / "compiled"
