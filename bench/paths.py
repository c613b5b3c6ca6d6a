"""Where the benchmark finds its programs and keeps its files."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "target"

# Another build can stand in, to compare the two.
MR = Path(os.environ.get("MR", TARGET / "release" / "mr"))
JOBS = TARGET / "jobs"
TEST_JOBS = TARGET / "test-jobs"
NATIVE = TARGET / "release" / "bench-native"
BARE_STREAM = TARGET / "release" / "examples" / "bare_stream"

DATA = TARGET / "bench" / "data"
MR_HOME = TARGET / "bench" / "home"
CLASSES = TARGET / "bench" / "classes"
DISPUTED = TARGET / "bench" / "disputed"
SCRATCH = TARGET / "bench" / "scratch"
OUTPUT = SCRATCH / "output"
# Contenders that write one file write this one, so every output looks like mr's.
SINGLE_PART = OUTPUT / "part-00000"
