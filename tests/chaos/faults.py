"""The faults, in rounds. Each is a context that mends it on leaving.

Five voters and three copies survive two nodes in trouble at a time, so no round has more. The
exception is a power cut, which takes all nodes down and must lose nothing.
"""

import math
import re
import time
from contextlib import ExitStack, contextmanager, suppress
from threading import Event, Thread

from .files import MARK
from .network import CLIENTS

ROUNDS = 5


def storm(cluster, random, crowd):
    for _ in range(ROUNDS):
        time.sleep(random.uniform(0.5, 2))
        if crowd.failures:
            return
        if random.random() < 0.1:
            power_cut(cluster, random)
        else:
            trouble(cluster, random, crowd)
        cluster.note("ROUND OVER")
        cluster.wait_until("all nodes are back", cluster.is_whole)


def trouble(cluster, random, crowd):
    victims, hits_leader = random.sample(cluster.nodes, random.choice([1, 2, 2])), random.random()
    if hits_leader < 0.5 and (leader := cluster.leader()) not in victims:
        victims[0] = leader
    faults = random.choices(FAULTS, k=len(victims))
    # Two damaged copies and a commit with only two would leave none.
    if faults == [damage_blocks, damage_blocks]:
        faults[0] = kill
    with ExitStack() as mending:
        for fault, node in zip(faults, victims, strict=True):
            cluster.note(f"FAULT {fault.__name__} {node}")
            mending.enter_context(fault(cluster, node, type(random)(random.random())))
            time.sleep(random.uniform(0, 1.5))
        # A job's own files have two copies, so it may have to wait out two faults. And under a
        # leader that loses a third of its packets, work only crawls.
        if len(faults) == 1 and faults != [lose_many_packets] and random.random() < 0.6:
            cluster.wait_until("all get their work done in spite of it", crowd.progress(), 90)
        else:
            time.sleep(random.choice([0.2, 2, 4, 7]))
    if damage_blocks in faults:
        cluster.wait_until("the damage is repaired", cluster.is_repaired)


def power_cut(cluster, random):
    cluster.note("FAULT power cut")
    cluster.outages.append(math.inf)
    for node in cluster.nodes:
        node.kill()
    for node in random.sample(cluster.nodes, len(cluster.nodes)):
        time.sleep(random.uniform(0, 1))
        node.start()
    cluster.outages[-1] = time.monotonic()


@contextmanager
def kill(_cluster, node, _random):
    node.kill()
    yield
    node.start()


@contextmanager
def pause(_cluster, node, _random):
    node.pause()
    yield
    node.resume()


@contextmanager
def partition(cluster, node, random):
    """From everyone, or from all nodes but not the clients, or from some, or in one direction."""
    peers = [other.host.address for other in cluster.nodes if other is not node]
    others = random.choice([[*peers, CLIENTS], peers, random.sample(peers, random.randint(1, 3))])
    directions = random.choice([("in", "out"), ("in", "out"), ("in",), ("out",)])
    cluster.note(f"{node} loses all packets {directions} with {others}")
    node.host.drop(others, directions=directions)
    yield
    node.host.reconnect()


def lose_some_packets(cluster, node, random):
    return lose_packets(cluster, node, random.choice([1, 3, 8]))


def lose_many_packets(cluster, node, _random):
    return lose_packets(cluster, node, 33)


@contextmanager
def lose_packets(cluster, node, percent):
    cluster.note(f"{node} loses {percent}% of its packets")
    node.host.drop([*(other.host.address for other in cluster.nodes), CLIENTS], percent)
    yield
    node.host.reconnect()


@contextmanager
def damage_blocks(cluster, node, random):
    for path in node.files("blocks"):
        if random.random() < 0.5:
            damage(cluster, path, random)
    # Small blocks share a database, in which their content can be found by its mark.
    database = node.data / "small-blocks"
    for mark in re.finditer(MARK, database.read_bytes()):
        if random.random() < 0.5:
            flip(database, mark.start())
    yield


@contextmanager
def damage_scratch(cluster, node, random):
    """Such files come and go quickly, so it lies in wait for a few."""
    is_over = Event()

    def lie_in_wait():
        left = 3
        while left and not is_over.wait(0.03):
            if files := node.files("scratch"):
                damage(cluster, random.choice(files), random)
                left -= 1
                is_over.wait(0.7)

    vandal = Thread(target=lie_in_wait, daemon=True)
    vandal.start()
    yield
    is_over.set()
    vandal.join()


def damage(cluster, path, random):
    how, where = random.choice(["flip", "flip", "cut", "empty", "delete"]), random.random()
    with suppress(FileNotFoundError):
        size = path.stat().st_size
        cluster.note(f"{how} {path.relative_to(cluster.folder)} of {size} bytes")
        if how == "flip":
            flip(path, int(where * size))
        elif how == "delete":
            path.unlink()
        else:
            with path.open("r+b") as file:
                file.truncate(int(where * size) if how == "cut" else 0)


def flip(path, offset):
    with path.open("r+b", buffering=0) as file:
        file.seek(offset)
        if byte := file.read(1):
            file.seek(offset)
            file.write(bytes([byte[0] ^ 4]))


FAULTS = [
    *(kill, kill, pause, partition, partition),
    *(lose_some_packets, lose_many_packets, damage_blocks, damage_scratch),
]
