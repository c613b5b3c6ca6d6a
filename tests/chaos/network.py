"""A namespace for each node, all on a bridge in the trial's own, where the clients run."""

import subprocess

CLIENTS = "10.0.0.100"


def run(command, script=None):
    subprocess.run(command.split(), input=script, text=True, check=True)


def create_bridge():
    # Where `ip` keeps the names of namespaces. No one outside the trial sees this mount.
    run("mount -t tmpfs tmpfs /run")
    run("ip link add name hub up type bridge")
    run(f"ip address add {CLIENTS}/24 dev hub")


class Host:
    def __init__(self, number, megabits):
        self.name, self.address = f"node-{number}", f"10.0.0.{number}"
        self.prefix = f"ip netns exec {self.name}"
        run(f"ip netns add {self.name}")
        run(f"ip link add name {self.name} type veth peer name wire netns {self.name}")
        run(f"ip link set {self.name} master hub up")
        inside = f"address add {self.address}/24 dev wire\nlink set wire up\nlink set lo up\n"
        run(f"{self.prefix} ip -batch -", inside)
        # Slow links keep even small transfers in flight for the faults to hit.
        shape = f"root tbf rate {megabits}mbit burst 32k latency 40ms"
        run(f"tc qdisc add dev {self.name} {shape}")
        run(f"{self.prefix} tc qdisc add dev wire {shape}")

    def drop(self, others, percent=100, directions=("in", "out")):
        """Loses packets from and to these addresses, with no error for the sender."""
        chance = f"numgen random mod 100 < {percent}" if percent < 100 else ""
        ends = {"in": (", ".join(others), self.address), "out": (self.address, ", ".join(others))}
        for source, target in map(ends.get, directions):
            rule = f"ip saddr {{ {source} }} ip daddr {{ {target} }} {chance} drop"
            chain = f"chain lose {{ type filter hook prerouting priority 0; {rule}; }}"
            run("nft -f -", f"table bridge {self.name} {{ {chain}; }}\n")

    def reconnect(self):
        run(f"nft delete table bridge {self.name}")
