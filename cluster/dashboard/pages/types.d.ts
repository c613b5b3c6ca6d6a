// What `mr ui` answers, as far as the pages use it.

interface Topics {
  session: Session;
  cluster: Cluster;
  tenants: Tenant[];
  files: Listing;
  jobs: JobRecord[];
  runs: JobRecord[];
  job: Job;
  run: Job;
}

/** Fills `root`, and returns what brings it up to date. That gives `"final"` once nothing will change. */
type Page = (root: HTMLElement, query: URLSearchParams) => () => Promise<"final" | "live">;

interface Session {
  connected: boolean;
  admin: boolean;
}

interface Cluster {
  cluster: string;
  copies: number;
  block_size: number;
  blocks: number;
  short_blocks: number;
  missing_blocks: number;
  waiting_for_reports: boolean;
  nodes: Member[];
}

interface Member {
  id: number;
  state: "live" | "leaving" | "silent" | "dead";
  role: string;
  address: string;
  rack: string;
  slots: number;
  tasks: number;
  memory: number;
  confined: boolean;
  blocks: number;
  bytes: number;
  scratch_bytes: number;
  free_bytes: number;
}

interface Tenant {
  name: string;
  weight: number;
  revoked: boolean;
  used: Record<string, number>;
  quotas: Record<string, number | null>;
  shares: string[];
}

type Entry =
  | { type: "folder"; path: string }
  | { type: "file"; path: string; bytes: number; copies: number; blocks: number; modified: string };

interface Places {
  state: "sound" | "short" | "missing";
  nodes: number[];
}

interface Listing {
  own: Entry;
  entries: { entry: Entry; places: Places }[];
  blocks: { hash: string; bytes: number; places: Places }[];
  total: number;
  page: number;
}

interface JobRecord {
  id: string;
  name: string;
  state: "running" | "succeeded" | "failed" | "cancelled";
  output: string | null;
  submitted: string;
  seconds: number;
}

type Counters = [name: string, value: string][];

interface Job {
  record: JobRecord;
  waiting: string | null;
  stages: StageRecord[];
  attempts: Record<
    "stage" | "task" | "node" | "start" | "length" | "fate" | "backup" | "local" | "moved",
    number[]
  >;
  traffic: Record<"input_local" | "input_moved" | "shuffle_moved" | "code_moved", number>;
  counters: Counters;
  heavy_keys: [key: string, records: number][];
  summary: Summary | null;
  failure: Failure | null;
  log: string;
  logged: { term: number; offset: number };
}

interface StageRecord {
  step: number;
  after: number[];
  label: string;
  tasks: number;
  tasks_done: number;
  bytes: number;
  is_running: boolean;
}

interface Summary {
  input_files: number;
  input_bytes: number;
  output_rows: number;
  output_bytes: number;
  bad_rows: number;
  steps: { step: number; built_in: Counters; totals: Counters }[];
}

interface Failure {
  message: string;
  at: string | null;
  row: string | null;
  task: string | null;
  backtrace: string[];
  hint: string | null;
}
