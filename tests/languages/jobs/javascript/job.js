// The conformance suite in JavaScript. tests/languages/conformance.rs says what each case does.
import * as mr from "./mr/index.js";

const { words } = mr;
const [TEXT, AMOUNT] = [{ key: "text" }, { key: "text", value: "int" }];
const TWO_INTS = { key: "text", value: ["int", "int"] };

function* parseAmount([key, text]) {
  if (text === "boom") throw new Error("it went boom");
  if (!/^-?\d+$/.test(text)) throw new RangeError(`not a number: ${text}`);
  yield [key, Number(text)];
}

function* addUp(word, counts) {
  yield [word, Iterator.from(counts).reduce((total, count) => total + count)];
}

function* countAbove(key, amounts) {
  let [total, count, above] = [0, 0, 0];
  for (const amount of amounts) [total, count] = [total + amount, count + 1];
  if (total < 0) throw new Error("it is in debt");
  for (const amount of amounts) above += amount * count > total;
  yield [key, [total, above]];
}

const cases = {
  wordcount: (job) => job.lines().map(TEXT, words).count(),

  combine(job) {
    const ones = job.lines().map(AMOUNT, (line) => words(line).map((word) => [word, 1]));
    return ones.combine(addUp).reduce(AMOUNT, addUp);
  },

  secondary_sort(job) {
    const amounts = job.keyValues().map({ key: "text", value: "int desc" }, parseAmount);
    const rank = (key, falling) => Iterator.from(falling).map((n, at) => [key, [at + 1, n]]);
    return amounts.sortValues().sorted().reduce(TWO_INTS, rank);
  },

  two_passes: (job) => job.keyValues().map(AMOUNT, parseAmount).reduce(TWO_INTS, countAbove),

  join(job) {
    const shape = { key: "text", value: ["text", "text"] };
    const [left, right] = ["left", "right"].map((side) => {
      const rows = job.input(side).keyValues();
      return rows.map(shape, ([key, text]) => [[key, [side, text]]]);
    });
    return left.union(right).reduce(shape, function* (key, rows) {
      const lefts = [];
      for (const [side, text] of rows) {
        if (side === "left") lefts.push(text);
        else yield* lefts.map((each) => [key, [each, text]]);
      }
    });
  },

  driver(job, least) {
    const stopWords = new Set(words(job.sideFile("stop").text()));
    const stopped = job.output("stopped", TEXT);
    function* sift(line) {
      for (const word of words(line)) {
        if (stopWords.has(word)) {
          mr.count("stopped");
          stopped.emit(word);
        } else {
          mr.add("halves", 0.5);
          yield word;
        }
      }
    }
    const counts = job.lines().map(TEXT, sift).count();
    const found = [counts.counter("stopped"), counts.total("halves")];
    const most = Math.max(...counts.collect().map(([, count]) => count));
    console.log("the most is", most);
    return counts.map({ key: "text", value: ["int", "int", "float"] }, function* ([word, count]) {
      if (count >= least) yield [word, [most - count, ...found]];
    });
  },

  halving(job) {
    let rows = job.keyValues().map(AMOUNT, parseAmount);
    do {
      const earlier = rows;
      rows = rows.map(AMOUNT, function* ([key, amount]) {
        mr.count("large", amount > 3 ? 1 : 0);
        yield [key, Math.trunc(amount / 2)];
      });
      rows.run();
      earlier.release();
    } while (rows.counter("large") > 0);
    return rows;
  },

  stats(job) {
    const sales = job.table(["city", "n", "price"], { key: "text", value: ["bigint", "float"] });
    return sales.aggregate("count", "sum(0)", "min(1)", "max(1)", "mean(0)");
  },

  semicolons: (job) => job.input(undefined, { separator: ";" }).read("csv", AMOUNT, ["city", "n"]),

  origins(job) {
    const initials = job.output("initial/*", TEXT);
    let seen = 0;
    function* locate(line) {
      console.log("saw", line);
      seen++;
      initials.folder(line[0]).emit(line);
      yield mr.origin();
    }
    return job.lines().map(AMOUNT, locate, () => [["lines", seen]]);
  },

  generate(job) {
    const shape = { key: "int", value: ["int", "bigint"] };
    return job.generate(shape, ({ index, count }) => [[index, [count, job.seed]]], 3);
  },

  dice(job) {
    const draw = () => Math.floor(Math.random() * 2 ** 30);
    const shared = draw();
    return job.generate({ key: "int", value: "int" }, () => [[shared, draw()]], 3);
  },

  echo: (job) => job.lines().map(TEXT, (line) => [line]),

  documents(job) {
    const shape = { key: "bytes", value: "json" };
    return job.jsonLines().map(shape, (document) => [[Uint8Array.of(0, 0xff), document]]);
  },

  wrong_kind: (job) => job.lines().map({ key: "text", value: "text" }, (line) => [[line, 1]]),

  emitting_driver(job) {
    job.output("notes", TEXT).emit("note");
    return cases.echo(job);
  },

  bare_row: (job) => job.lines().map(TEXT, (line) => line),
};

export default mr.main(
  {
    about: "Runs a case of the conformance suite.",
    parameters: {
      case: { kind: "text", help: "The name of the case." },
      least: { kind: "int", help: "How often a word must occur.", default: 2 },
    },
  },
  (job, parameters) => cases[parameters.case](job, parameters.least).publish(),
);
