"""A user who puts, replaces, renames, removes and reads, and knows what the cluster must hold.

An entry is a file or a folder, as a dictionary from the paths below it to their content.
"""

import json
import shutil

MARK = b"small file "


class FileUser:
    def __init__(self, cluster, name, random):
        self.cluster, self.random = cluster, random
        self.root, self.desk = f"mr:/{name}", cluster.folder / name
        self.entries = {}
        # Names whose command failed in an outage, with what each may hold. None is nothing.
        self.doubtful = {}
        # What was ever sent to each name.
        self.shapes = {}
        self.removed = []
        self.count = 0
        cluster.mr("fs", "mkdir", self.root)

    def act(self):
        self.count += 1
        fresh, random = f"entry-{self.count}", self.random
        old = random.choice(sorted(self.entries)) if self.entries else None
        match random.choice(["put", "put", "again", "replace", "move", "remove", "get", "get"]):
            case "again" if self.removed:
                # Its blocks may be on their way out.
                self.put(fresh, self.removed[-1])
            case "replace" if old:
                self.put(old, self.invent("" in self.entries[old]))
            case "move" if old:
                changes = {old: None, fresh: self.entries[old]}
                self.change(changes, "mv", f"{self.root}/{old}", f"{self.root}/{fresh}")
            case "remove" if old:
                self.removed.append(self.entries[old])
                self.change({old: None}, "rm", "-r", f"{self.root}/{old}")
            case "get" if old:
                found = fetch(self.cluster, f"{self.root}/{old}", self.desk)
                assert found in (None, self.entries[old]), f"{self.root}/{old} has other content"
            case _:
                self.put(fresh, self.invent(random.random() < 0.6))

    def check_all(self):
        found = by_entry(fetch(self.cluster, self.root, self.desk))
        for name in found | self.entries | self.doubtful:
            allowed = self.doubtful.get(name, [self.entries.get(name)])
            assert found.get(name) in allowed, f"{self.root}/{name} is not as it was acknowledged"

    def check_visible(self, sizes):
        for name, shape in by_entry(sizes).items():
            assert shape in self.shapes.get(name, []), f"{self.root}/{name} is partial: {shape}"

    def invent(self, is_file):
        random = self.random
        if is_file:
            return {"": random.randbytes(random.choice([0, 300, 20_000, 300_000, 900_000]))}
        small = (MARK + random.randbytes(random.randrange(30_000)) for _ in range(20))
        return {f"{index % 3}/{index}": content for index, content in enumerate(small)}

    def put(self, name, entry):
        source = empty(self.desk) / name
        for below, content in entry.items():
            (source / below).parent.mkdir(parents=True, exist_ok=True)
            (source / below).write_bytes(content)
        block_size = self.random.choice(["64KiB", "512KiB"])
        options = ["--block-size", block_size, "--overwrite", "--quiet"]
        self.change({name: entry}, "put", source, f"{self.root}/", *options)

    def change(self, changes, *command):
        for name, entry in changes.items():
            shape = {below: len(content) for below, content in (entry or {}).items()}
            self.shapes.setdefault(name, []).append(shape)
        is_acknowledged = self.cluster.attempt("fs", *command) is not None
        for name, entry in changes.items():
            before = self.entries.pop(name, None)
            if not is_acknowledged:
                self.doubtful[name] = [before, entry]
            elif entry:
                self.entries[name] = entry


class Onlooker:
    """Lists everything over and over, and must never see a part of a put or of a result."""

    def __init__(self, cluster, users):
        self.cluster, self.users, self.count = cluster, users, 0

    def act(self):
        self.count += 1
        if listing := self.cluster.attempt("fs", "ls", "-R", "--json", "mr:/"):
            files = [entry for entry in json.loads(listing)["entries"] if entry["type"] == "file"]
            roots = by_entry({file["path"].removeprefix("mr:/"): file["bytes"] for file in files})
            for user in self.users:
                user.check_visible(roots.get(user.root.removeprefix("mr:/"), {}))


def fetch(cluster, path, desk):
    """None in an outage."""
    target = empty(desk) / "fetched"
    if cluster.attempt("fs", "get", path, target, "--quiet") is None:
        assert not target.exists(), f"a get of {path} that failed has left something"
        return None
    if target.is_file():
        return {"": target.read_bytes()}
    files = (path for path in target.rglob("*") if path.is_file())
    return {str(path.relative_to(target)): path.read_bytes() for path in files}


def by_entry(files):
    entries = {}
    for path, value in files.items():
        name, _, below = path.partition("/")
        entries.setdefault(name, {})[below] = value
    return entries


def empty(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder
