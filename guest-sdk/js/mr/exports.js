// Where the host enters a job: every export runs it, as the driver or to find a function.
// The engine is QuickJS because StarlingMonkey, as of componentize-js 0.23, keeps the arguments of
// every call to the host, and so runs out of heap after about 600,000 objects.
import * as context from "mr:job/context@0.1.0";
import { describe } from "./errors.js";
import { start } from "./globals.js";
import { wanted } from "./task.js";

// Last, so that its top level has the globals.

import main from "../job.js";

function run(entry = "") {
  wanted.entry = entry;
  start(context.seed());
  try {
    main();
  } catch (error) {
    throw describe(error);
  }
  if (entry)
    throw "the job declared other steps in a task than in the driver; it must always repeat";
}

export const driver = { run };
export const mapper = { run };
export const reducer = { run };
