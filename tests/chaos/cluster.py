"""Five daemons, and the commands that a user would give them."""

import glob
import json
import os
import signal
import subprocess
import time
from datetime import UTC, datetime

from . import network
from .paths import COMPILED, MR

NODES = 5
# Short enough that some faults outlast them, so that repair and trimming meet the next faults.
SETTINGS = """
slots = 2
memory = "1GiB"
dead-after = "6s"
scrub-every = "20s"
"""
COMMAND_SECONDS = 120


class CommandError(Exception):
    pass


class Node:
    def __init__(self, number, folder, megabits):
        self.number, self.host = number, network.Host(number, megabits)
        self.data = folder / self.host.name
        self.log = folder / f"{self.host.name}.log"
        self.settings = folder / "node.toml"
        self.process = None

    def __repr__(self):
        return self.host.name

    def start(self, *options):
        command = [*self.host.prefix.split(), MR, "node", "--config", self.settings]
        command += ["--address", self.host.address, "--data", self.data, *options]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    def kill(self):
        """Only the daemon. Its workers have to notice."""
        self.check_is_running()
        self.process.kill()
        self.process.wait()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def files(self, folder):
        """`Path.glob` would fail on a folder that goes while it looks."""
        names = glob.glob(f"{folder}/*/*", root_dir=self.data)  # noqa: PTH207
        return [self.data / name for name in sorted(names)]

    def check_is_running(self):
        assert self.process.poll() is None, f"{self} has ended: {self.log.read_text()[-500:]}"


class Cluster:
    def __init__(self, folder, random):
        self.folder = folder
        self.diary = (folder / "trial.log").open("a", buffering=1)
        # When no service was due: most of the voters were down.
        self.outages = []
        (folder / "node.toml").write_text(SETTINGS)
        network.create_bridge()
        self.nodes = [Node(n + 1, folder, random.choice([10, 30, 100])) for n in range(NODES)]
        # Compiling would take most of the processor time, so all but one share what was compiled.
        COMPILED.mkdir(exist_ok=True)
        for node in random.sample(self.nodes, NODES - 1):
            node.data.mkdir()
            (node.data / "compiled").symlink_to(COMPILED)

        founder, *others = self.nodes
        founder.start()
        token = founder.data / "admin.token"
        self.wait_until("the first node starts", lambda: "leading" in founder.log.read_text())
        self.mr("login", token.read_text())
        invitation = self.mr("cluster", "invite")
        for node in others:
            node.start("--join", invitation)
        self.wait_until("all nodes vote", self.is_whole)
        # So that the login knows every node, whichever are down.
        self.mr("login", self.mr("tenant", "token", "admin"))

    def note(self, text):
        self.diary.write(f"{datetime.now(UTC):%H:%M:%S.%f} {text}\n")

    def mr(self, *arguments):
        words, began = [str(word) for word in arguments], time.monotonic()
        shown = "login" if words[0] == "login" else " ".join(words).replace(f"{self.folder}/", "")
        done = subprocess.run(
            [MR, *words],
            env=os.environ | {"MR_HOME": str(self.folder / "home")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=COMMAND_SECONDS,
        )
        self.note(f"{time.monotonic() - began:.1f} s: mr {shown} {done.stderr}".strip())
        if done.returncode != 0:
            raise CommandError(f"mr {shown}: {done.stderr.strip()}")
        return done.stdout

    def ask(self, *arguments):
        return json.loads(self.mr(*arguments, "--json"))

    def attempt(self, *arguments):
        """Its report, or None if it has failed in an outage. Nothing else excuses a failure."""
        began = time.monotonic()
        try:
            return self.mr(*arguments)
        except CommandError as error:
            if "cannot reach the cluster" in str(error) and any(began < t for t in self.outages):
                return None
            raise

    def leader(self):
        status = self.ask("cluster", "status")
        address = next(node["address"] for node in status["nodes"] if node["role"] == "leader")
        return next(node for node in self.nodes if address.startswith(f"{node.host.address}:"))

    def is_whole(self):
        for node in self.nodes:
            node.check_is_running()
        nodes = self.ask("cluster", "status")["nodes"]
        voters = [node for node in nodes if node["role"] in ("leader", "voter")]
        return [node["state"] for node in voters] == ["live"] * NODES

    def is_repaired(self):
        try:
            found = self.ask("fs", "fsck")
        except CommandError:
            return False
        return found["missing_blocks"] == found["short_blocks"] == found["damaged_copies"] == 0

    def wait_until(self, what, holds, seconds=60):
        deadline = time.monotonic() + seconds
        while not holds():
            assert time.monotonic() < deadline, f"waited {seconds} s in vain until {what}"
            time.sleep(0.3)
