// index.d.ts describes all of this.
import "./globals.js";

export { main } from "./job.js";
export { add, count, currentTask, origin, progress } from "./task.js";
export { words } from "./text.js";
