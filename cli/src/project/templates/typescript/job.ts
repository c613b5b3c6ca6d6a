import * as mr from "./mr/index.js";

export default mr.main({ about: "Counts how often each word occurs." }, (job) => {
  const words = job.lines().map({ key: "text" }, (line: string) => line.match(/\S+/g));
  words.count().publish();
});
