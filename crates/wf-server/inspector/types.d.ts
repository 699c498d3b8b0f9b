// What the inspector reads of the API's answers. `/openapi.json` has all of it.

type Query = Record<string, string | number | boolean | null | undefined>;

interface Operator {
  name: string;
  roles: string[] | null;
  approval: number;
  person: number;
  operator: number;
}
interface Deployed {
  workflow: string;
  version: string;
  refused?: string;
  refuted?: string;
}
/** What a view is given. `signal` is aborted when the view is left. */
interface Visit {
  params: URLSearchParams;
  signal: AbortSignal;
}

interface Usage {
  calls: number;
  input_tokens: number;
  output_tokens: number;
  cost: string;
}
interface Pending {
  id: string;
  kind: string;
  tool: string;
  args: Json;
  role?: string;
  deadline?: number;
  key?: string;
}
interface Closed {
  request: Pending;
  how: "approved" | "rejected" | "expired" | "withdrawn" | "resolved";
}
/** As much of JSON Schema as a workflow's types use. */
interface Schema {
  type?: string;
  format?: string;
  pattern?: string;
  enum?: string[];
  maxLength?: number;
  minimum?: Json;
  maximum?: Json;
  unit?: string;
  currency?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  additionalProperties?: Schema;
}
interface ValueType {
  schema: Schema | null;
  optional: boolean;
}
interface Attempt {
  model: string;
  usage?: Usage;
  millis?: number;
  answer?: string;
  failure?: { kind: string; detail: string };
  dropped?: string[];
}
interface Call {
  tool: string;
  args: Json;
  key?: string;
  retries?: number;
}
interface MadeCall extends Call {
  outcome: string;
  result?: Json;
  error?: string;
  in_flight?: boolean;
}
interface Denial {
  target: string;
  ground: string | { rule?: string; outdated?: string; limit?: number };
  agent?: string;
}
interface Command {
  start?: { flow: string; fill?: Fills };
  fill?: { slot: string; value: Json };
  clarify?: { flows: string[] };
  doubt?: { slot: string; why: Json };
  label?: string;
  topic?: string;
  repair?: string;
  why?: string;
  text?: string;
  drop?: number;
  again?: { flow: string };
  query?: { view: string };
  taken_as?: { words: string; value: string };
}
interface Signed {
  by: string;
  note?: string;
}
/** An event without fields is a string, which has none of these. */
interface Happening {
  message?: { text: string; facts?: Fills };
  typed?: { commands?: Command[]; confirm?: boolean; facts?: Fills };
  reading?: { reader: string; commands?: Command[]; agreement?: boolean; spent?: string };
  attempt?: Attempt;
  outcome?: Record<string, Json>;
  approval?: Signed & { approve: boolean };
  resolution?: Signed & { happened: boolean };
  operation?: Signed & { operation: Json };
  signal?: { name: string; payload?: Json };
  fork?: { from: string };
  throttled?: { agent: string };
  refusal?: string;
  late?: { tool: string; key: string; outcome: Record<string, Json> };
}
interface Effect {
  say?: string;
  call?: Call;
  ended?: { flow: string; outcome: string };
  handoff?: string;
  fault?: string;
  denied?: Denial;
  settled?: { outcome: string; error?: string };
}
interface Exchange {
  turn: number;
  at: string | null;
  input: Happening | string | null;
  say: string[];
  listing?: number;
  from_person?: boolean;
  data?: Json[];
  flow: string | null;
  expects: Expects;
  ended: { flow: string; outcome: string }[];
  slots?: Fills;
  calls?: MadeCall[];
  faults?: string[];
  denied?: Denial[];
  models?: Attempt[];
  closed?: Closed[];
  id?: string;
  handoff?: string;
}
interface Brief {
  customer: string[];
  customer_checked: boolean;
  last: { from: "user" | "wf" | "person"; text: string } | null;
  since: string | null;
  answered: boolean;
  taken_by: string | null;
  handoff: string | null;
  matched: string | null;
}
interface Summary {
  session: string;
  status: string;
  workflow: string | null;
  version: string | null;
  flow: string | null;
  state: string | null;
  turn: number | null;
  updated: string | null;
  requests: Pending[];
  fork_of?: string;
  brief?: Brief;
  ended?: { flow: string; outcome: string };
}
interface Queue {
  sessions: Summary[];
  unlisted: number;
}
interface SessionList {
  sessions: Summary[];
  next: number | null;
}
interface SessionHistory extends Summary {
  handoff?: string;
  results?: Record<string, ValueType>;
  used: Usage;
  turns: Exchange[];
}

interface Guard {
  rule?: string;
  guard: string;
  holds: boolean | null;
  values: Fills;
}
interface Passage {
  flow: string;
  state: string;
  index: number;
  guards: Guard[];
  title: string;
  edge_label: string | null;
  to_title: string | null;
}
interface Asked {
  question: string;
  flows: string[];
  slots: { name: string; type: string; pending: boolean }[];
  labels: string[];
  instructions: string | null;
}
interface Step {
  event: Happening | string;
  states: Passage[];
  effects: Effect[];
  asked?: Asked;
  millis: number;
  missed: boolean;
}
interface Place {
  flow: string;
  state: string;
  title: string;
  index: number;
}
interface Way {
  hops: { flow: string; index: number; exit: string | null; turn: number }[];
  at: Place[];
  ended: boolean;
}
interface Held {
  name: string;
  value: Json;
  origin: string;
}
interface Moment {
  turn: number;
  version: string;
  steps: Step[];
  way: Way;
  values: Held[];
  diverges_at: number | null;
}

interface Bounds {
  x: number;
  y: number;
  width: number;
  height: number;
}
interface Arrow {
  line: string;
  head: string;
}
interface DrawnState {
  index: number;
  name: string;
  shape: string;
  kind: string;
  title: string;
  details: string[];
  tooltip: string;
  bounds: Bounds;
  outline: string;
  text_top: number;
}
interface DrawnEdge {
  from: number;
  to: number;
  exit: string;
  label: string[];
  tooltip: string;
  bounds: Bounds;
  arrow: Arrow;
}
interface Flow {
  flow: string;
  about: string;
  for_users: boolean;
  width: number;
  height: number;
  start: Bounds;
  entry: Arrow;
  states: DrawnState[];
  edges: DrawnEdge[];
}
interface Graph {
  workflow: string;
  version: string;
  hint: string | null;
  flows: Flow[];
}
/** What is painted over a graph. Of a `way`, the hops of `turn` stand out. */
interface Overlay {
  way?: Way;
  turn?: number;
  /** The states that `turn` ran, in order. */
  passages?: Passage[];
  breaks?: boolean;
  traffic?: Traffic;
  focus?: Place;
}

interface Rule {
  kind: string;
  target: string;
  name: string;
  verdict: string;
  condition: string | null;
  diagnostic?: { file: string; line: number; message: string; help: string | null };
  conversation: { script: string; way: Way } | null;
}
interface StateTraffic {
  entered: number;
  went_on: number;
  waiting: number;
  dropped: number;
  within: number;
  ended: number;
  other: number;
  dropped_by: Record<string, number>;
  left_by: Record<string, number>;
  misses: number;
}
interface Meaning {
  /** `none` is the inspector's own, for what is out of scope. */
  kind: "flow" | "faq" | "value" | "label" | "none";
  name: string;
  owner: string | null;
}
interface Miss {
  session: string;
  turn: number;
  at: string | null;
  text: string;
  place: Place | null;
  language: string | null;
  labels: Meaning[];
  example_of: string | null;
}
/** A message with what an operator says that it meant. */
interface Lesson {
  text: string;
  language: string | null;
  meaning: Meaning;
}
type TaskResult = "finished" | "turned_down" | "handed_over" | "left" | "open";
interface Tally extends Record<TaskResult | "messages" | "repeats", number> {
  date: string;
  flow: string | null;
}
interface Overview {
  from: string;
  to: string;
  incomplete_until: string | null;
  tallies: Tally[];
}
interface Traffic {
  sessions: number;
  diverging: number;
  messages: number;
  misses: number;
  flows: Record<string, Record<string, StateTraffic>>;
  removed: Record<string, Record<string, StateTraffic>>;
  missed: Miss[];
  routes: Meaning[];
  spenders: { session: string; used: Usage }[];
}
type Measure = "calls" | "tokens" | "cost";
type Allowance = Record<Measure, number | string | null>;
interface Spending {
  agent: string | null;
  session_budget: Allowance;
  day_budget: Allowance;
  days: ({ date: string } & Record<Measure, number | string>)[];
}
interface Spend {
  has_llm: boolean;
  turn_budget: Allowance;
  spending: Spending[];
}
