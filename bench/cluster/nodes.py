"""A fresh cluster with default settings, and commands for it."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread
from typing import Any

import psutil

from ..measure import RunFailedError
from ..paths import MR, TARGET

HOMES = TARGET / "bench" / "cluster"
SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class User:
    home: Path

    def mr(self, *arguments: str | Path) -> str:
        return output_of(MR, *arguments, home=self.home)

    def ask(self, *arguments: str | Path) -> Any:
        return json.loads(self.mr(*arguments, "--json"))

    def seconds(self, *arguments: str | Path) -> float:
        """Of the whole process. It does not pay for earlier writes."""
        os.sync()
        start = time.perf_counter()
        self.mr(*arguments)
        return time.perf_counter() - start

    def start_nodes(self) -> None:
        self.mr("cluster", "up", "--local", "3")

    def add_tenant(self, name: str, weight: int = 1) -> User:
        tenant = User(HOMES / name)
        tenant.mr("login", self.mr("tenant", "add", name, "--weight", str(weight)))
        return tenant


@contextmanager
def cluster() -> Iterator[User]:
    """Gives its admin."""
    admin = User(HOMES / "admin")
    try:
        admin.start_nodes()
        yield admin
    finally:
        admin.mr("cluster", "down")
        shutil.rmtree(HOMES)


@contextmanager
def sampling_memory(admin: User, megabytes: list[float]) -> Iterator[None]:
    """Adds each daemon's resident size to the list, over and over."""
    daemons = [psutil.Process(node["pid"]) for node in admin.ask("cluster", "status")["nodes"]]
    is_over = Event()

    def sample() -> None:
        while not is_over.wait(SAMPLE_SECONDS):
            megabytes.extend(daemon.memory_info().rss / 1e6 for daemon in daemons)

    sampler = Thread(target=sample)
    sampler.start()
    try:
        yield
    finally:
        is_over.set()
        sampler.join()


def output_of(*command: str | Path, home: Path = HOMES) -> str:
    environment = os.environ | {"MR_HOME": str(home)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        said = (done.stderr or done.stdout).strip()[-2000:]
        raise RunFailedError(f"{command[0]} ended with status {done.returncode}: {said}")
    return done.stdout
