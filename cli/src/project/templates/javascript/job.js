import * as mr from "./mr/index.js";

export default mr.main({ about: "Counts how often each word occurs." }, (job) => {
  const words = job.lines().map({ key: "text" }, mr.words);
  words.count().publish();
});
