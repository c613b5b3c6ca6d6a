// Counts words: as the mapper it prints each with 1, and otherwise it adds up each key's numbers.

const LINE_FEED: u8 = 10;

let word = "";
let sum: i64 = 0;

function eachLine(visit: (line: string) => void): void {
  const buffer = new Uint8Array(1 << 16);
  let filled = 0;
  while (true) {
    const length = process.stdin.read(buffer.buffer, filled);
    if (length === 0) return;
    filled += length;
    const whole = buffer.subarray(0, filled).lastIndexOf(LINE_FEED) + 1;
    const lines = String.UTF8.decodeUnsafe(buffer.dataStart, whole).split("\n");
    for (let index = 0; index < lines.length - 1; index++) visit(lines[index]);
    buffer.copyWithin(0, whole, filled);
    filled -= whole;
  }
}

function map(line: string): void {
  const words = line.replaceAll("\t", " ").split(" ");
  for (let index = 0; index < words.length; index++) {
    if (words[index].length > 0) process.stdout.write(`${words[index]}\t1\n`);
  }
}

function addUp(line: string): void {
  const fields = line.split("\t");
  if (fields[0] !== word) finishWord();
  word = fields[0];
  sum += i64.parse(fields[1]);
}

function finishWord(): void {
  if (sum > 0) process.stdout.write(`${word}\t${sum}\n`);
  sum = 0;
}

eachLine(process.argv[0] === "map" ? map : addUp);
finishWord();
