"""Where the benchmark finds its programs and keeps its files."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "target"

MR = TARGET / "release" / "mr"
JOBS = TARGET / "jobs"
TEST_JOBS = TARGET / "test-jobs"
NATIVE = TARGET / "release" / "bench-native"

DATA = TARGET / "bench" / "data"
MR_HOME = TARGET / "bench" / "home"
DISPUTED = TARGET / "bench" / "disputed"
SCRATCH = TARGET / "bench" / "scratch"
OUTPUT = SCRATCH / "output"
# Contenders that write one file write this one, so every output looks like mr's.
SINGLE_PART = OUTPUT / "part-00000"
