"""Two tenants on one cluster. Both estimate pi, which takes nothing but processor time."""

import time

from .. import data
from ..measure import RunFailedError
from ..paths import JOBS
from .figures import Figure
from .nodes import User, cluster

TRIES = 3
WINDOW_SECONDS = 30


def crowded(_scale: float, _repeat: int) -> list[Figure]:
    """A small job from start to end, while another tenant has endless tasks in every slot."""
    text, times = data.generated("words", 1000), []
    with cluster() as admin:
        greedy, modest = admin.add_tenant("greedy"), admin.add_tenant("modest")
        small = ("submit", JOBS / "wordcount.wasm", "--input", text)
        alone = min(modest.seconds(*small) for _ in range(2 * TRIES))
        _start_pi(greedy, tasks=1000, points_each=10**12)
        for _ in range(TRIES):
            _wait_until_full(admin)
            times.append(modest.seconds(*small))
    what = f"a 1 KB job while another tenant fills every slot, worst of {TRIES}"
    return [Figure(what, max(times), beside={"alone": alone})]


def weights(_scale: float, _repeat: int) -> list[Figure]:
    """Tasks are all alike, so the numbers that end in a while compare as processor time does."""
    with cluster() as admin:
        tenants = [admin.add_tenant("heavy", weight=3), admin.add_tenant("light", weight=1)]
        jobs = {user: _start_pi(user, tasks=20_000, points_each=2_000_000) for user in tenants}
        while not all(before := [_tasks_done(*job) for job in jobs.items()]):
            time.sleep(1)
        time.sleep(WINDOW_SECONDS)
        heavy, light = (
            _tasks_done(*job) - done for job, done in zip(jobs.items(), before, strict=True)
        )
    return [Figure(f"work done in {WINDOW_SECONDS} s at weights of 3 to 1", heavy / light, "to 1")]


def _start_pi(user: User, tasks: int, points_each: int) -> str:
    options = ["--param", f"tasks={tasks}", "--param", f"points={tasks * points_each}"]
    return user.mr("submit", JOBS / "pi.wasm", *options, "--detach").strip()


def _tasks_done(user: User, job: str) -> int:
    status = user.ask("job", "status", job)
    if status["state"] != "running":
        raise RunFailedError(f"a job has {status['state']} too early")
    return sum(stage["tasks_done"] for stage in status["stages"])


def _wait_until_full(admin: User) -> None:
    for _ in range(60):
        time.sleep(1)
        if all(node["tasks"] >= node["slots"] for node in admin.ask("cluster", "status")["nodes"]):
            return
    raise RunFailedError("a lone tenant does not get every slot")
