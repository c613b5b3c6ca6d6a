"""One seed, inside its namespaces: users keep working through a storm, and then all is checked."""

import sys
import time
from pathlib import Path
from random import Random

from . import faults
from .answers import CASES
from .cluster import Cluster
from .crowd import Crowd
from .files import FileUser, Onlooker
from .jobs import JobUser


def main(seed, folder):
    def random(purpose):
        return Random(f"{seed} {purpose}")

    began, cluster = time.monotonic(), Cluster(folder, random("links"))
    writers = [FileUser(cluster, name, random(name)) for name in ("ada", "bob")]
    cases = random("jobs").sample(CASES, 2)
    submitters = [JobUser(cluster, case, random(case.__name__)) for case in cases]
    users = [*writers, *submitters]
    crowd = Crowd(cluster, [*users, Onlooker(cluster, users)], random("rests"))
    faults.storm(cluster, random("faults"), crowd)
    crowd.stop()
    if crowd.failures:
        sys.exit("\n".join(crowd.failures))

    check_calm(cluster)
    for user in users:
        user.check_all()
    commands, jobs = (sum(user.count for user in kind) for kind in (writers, submitters))
    print(f"{commands} file commands and {jobs} jobs in {time.monotonic() - began:.0f} s")


def check_calm(cluster):
    def states():
        return {job["state"] for job in cluster.ask("job", "ls")["jobs"]}

    def has_no_scratch():
        return not any(node.files("scratch") for node in cluster.nodes)

    cluster.wait_until("no job runs", lambda: "running" not in states())
    assert states() == {"succeeded"}, f"jobs have ended as {states()}"
    cluster.wait_until("every block has all its copies", cluster.is_repaired)
    cluster.wait_until("the scratch files are gone", has_no_scratch)
    for node in cluster.nodes:
        node.check_is_running()
        assert "panicked" not in node.log.read_text(), f"{node} has panicked"


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
