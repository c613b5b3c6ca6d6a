"""A user who runs one job again and again. Once accepted, it must succeed and be right."""

import json

from .files import by_entry, fetch
from .paths import JOBS


class JobUser:
    def __init__(self, cluster, make_case, random):
        self.cluster, self.random, self.case = cluster, random, make_case(random)
        self.name = make_case.__name__
        self.root, self.desk = f"mr:/{self.name}", cluster.folder / self.name
        self.input = cluster.folder / f"{self.name}.txt"
        self.input.write_text("".join(f"{line}\n" for line in self.case.lines))
        self.results = {}
        # Each shape that a result was seen with.
        self.seen = []
        self.count = 0
        cluster.mr("fs", "put", self.input, f"mr:/{self.input.name}", "--block-size", "100KiB")

    def act(self):
        self.count += 1
        random, name = self.random, f"result-{self.count}"
        job = self.cluster.attempt(
            *("submit", JOBS / f"{self.name}.wasm", *self.case.options, "--detach", "--quiet"),
            *("--input", f"mr:/{self.input.name}", "--output", f"{self.root}/{name}"),
            *("--split-size", random.choice(["70KiB", "200KiB"])),
            *("--reducers", random.choice([1, 3, 7])),
        )
        if job is None:
            return
        report = found = None
        while report is None:
            report = self.cluster.attempt("job", "wait", job.strip(), "--json")
        while found is None:
            found = fetch(self.cluster, f"{self.root}/{name}", self.desk)
        self.check_counters(json.loads(report), self.check_result(name, found))
        self.results[name] = found

    def check_all(self):
        found = by_entry(fetch(self.cluster, self.root, self.desk))
        for name, result in self.results.items():
            assert found.get(name) == result, f"{self.root}/{name} has changed"
        for name, result in found.items():
            self.check_result(name, result)
        for name, shape in self.seen:
            whole = {below: len(content) for below, content in found[name].items()}
            assert shape == whole, f"{self.root}/{name} was seen partial: {shape}"

    def check_visible(self, sizes):
        self.seen += by_entry(sizes).items()

    def check_result(self, name, files):
        """Returns its parts, joined."""
        assert "_SUCCESS" in files, f"{self.root}/{name} has only {sorted(files)}"
        text = b"".join(files[part] for part in sorted(files) if part.startswith("part-")).decode()
        assert self.case.is_right(text.splitlines()), f"{self.root}/{name} is wrong"
        return text

    def check_counters(self, report, result):
        case = self.case
        whole = {"output_rows": result.count("\n"), "output_bytes": len(result), "bad_rows": 0}
        read = {"map.input.records": len(case.lines), "map.input.bytes": self.input.stat().st_size}
        for expected, counted in [
            (whole, report),
            (case.counters, report["counters"]),
            (read | case.first_step, report["steps"][0]["built_in"]),
        ]:
            found = {name: counted.get(name) for name in expected}
            assert found == expected, f"job {report['job']} counted {found}, not {expected}"
