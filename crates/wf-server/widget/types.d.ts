// What the widget reads of the API's answers, and what its parts hand to each other.

type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
type Fills = Record<string, Json>;
type Child = Node | string | number | false | null | undefined | Child[];

interface JSON {
  rawJSON?(text: string): Json;
  isRawJSON?(value: unknown): boolean;
}

interface Expects {
  kind: string;
  slot?: string;
  schema?: { type?: string };
  options?: { value: Json; label: string }[];
  labels?: string[];
  signal?: string;
  deadline?: number;
}
interface Turn {
  turn: number;
  id?: string;
  refused?: string;
  expects: Expects;
}
/** The fields of an input that a user can send. */
interface Input {
  text?: string;
  start?: Json;
  fill?: Fills;
  confirm?: boolean;
  cancel?: boolean;
  repair?: string;
  label?: string;
  topic?: string;
  language?: string;
}
interface Message {
  turn: number;
  from: "user" | "wf" | "person";
  id?: string;
  text?: string;
  listing?: boolean;
  typed?: Input;
  data?: Json;
}
interface TranscriptPage {
  messages: Message[];
  next: number | null;
  turn: number;
  expects: Expects;
}
interface Credentials {
  session: string;
  token: string;
}
interface Customer extends Credentials {
  /** Has the shop's backend make another session. */
  renew?: () => Promise<Credentials>;
}

type Labels = typeof import("./chat/labels.js").ENGLISH;
/** How a chat puts things. `fields` has names for the fields of results. */
interface Wording {
  language: string;
  labels: Labels;
  fields: Map<string, string>;
}
/** An input whose turn has not come yet. */
interface Outgoing {
  id: string;
  input: Input;
  after: number;
  /** When the user sent it, in Unix milliseconds. */
  at: number;
  failure?: "tooLong" | "refused" | "notSent";
}

interface WfChat {
  open(): unknown;
  close(): unknown;
  signIn(customer: Customer): unknown;
  signOut(): unknown;
  newConversation(): unknown;
}
interface Window {
  wfChat?: WfChat;
}
