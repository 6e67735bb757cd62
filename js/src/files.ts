// For site owners: lint, fix, diff and edit.

import { type Body, file, like, settings, string, strings, wrongType } from "./arguments.js";
import { Module, toBytes, toText } from "./module.js";
import type { Change, Dialect, Finding, Use } from "./results.js";
import { load } from "./wasm/owner.js";

/** A string for a string, and bytes for bytes. */
type Like<T> = T extends string ? string : Uint8Array;

/** The flags of `doorsign edit`. Times of day are in UTC. */
export interface Edits {
  /** Whose group the rules and the schedule go into, if not that of `*`. */
  agent?: string;
  /** Purposes such as `ai-training`, or robots' names. */
  block?: string[];
  admit?: string[];
  disallow?: string[];
  allow?: string[];
  remove?: string[];
  sitemaps?: string[];
  crawlDelay?: number;
  requestRate?: string;
  visitTime?: string;
  usage?: Partial<Record<Use, boolean>>;
  /** Writes `usage` as a Content-Usage line too. */
  contentUsage?: boolean;
}

const owner = /* @__PURE__ */ new Module(load);

/** The mistakes in a robots.txt, but for the rules whose codes are in `ignore`. */
export function lint(body: Body, options: { ignore?: Iterable<string> } = {}): Finding[] {
  const { ignore = [] } = settings(options, ["ignore"]);
  return owner.ask<Finding[]>({ lint: strings(ignore, "ignore") }, file(body))[0];
}

/** The file with the certain fixes made, and with `fixAll` the likely ones too. */
export function fix<T extends Body>(
  body: T,
  options: { fixAll?: boolean; ignore?: Iterable<string> } = {},
): Like<T> {
  const { fixAll, ignore = [] } = settings(options, ["fixAll", "ignore"]);
  const [, fixed] = owner.ask({ fix: [strings(ignore, "ignore"), Boolean(fixAll)] }, file(body));
  return like(body, fixed) as Like<T>;
}

/** What changes between two files, with one item for each robot and change. */
export function diff(
  before: Body,
  after: Body,
  options: { agents?: Iterable<string>; dialect?: Dialect; urls?: Iterable<string> } = {},
): Change[] {
  const {
    agents = [],
    dialect = "auto",
    urls = [],
  } = settings(options, ["agents", "dialect", "urls"]);
  const old = toBytes(file(before, "the old file"));
  const question = [
    old.length,
    strings(agents, "agents"),
    string(dialect, "dialect"),
    strings(urls, "urls"),
  ];
  return owner.ask<Change[]>({ diff: question }, old, file(after, "the new file"))[0];
}

function checked(edits: Edits): Edits {
  const lists = ["block", "admit", "disallow", "allow", "remove", "sitemaps"] as const;
  settings(edits, [
    "agent",
    ...lists,
    "crawlDelay",
    "requestRate",
    "visitTime",
    "usage",
    "contentUsage",
  ]);
  for (const name of lists) strings(edits[name] ?? [], name);
  const { crawlDelay = 0 } = edits;
  if (typeof crawlDelay !== "number") throw wrongType("crawlDelay", "a number", crawlDelay);
  if (!Number.isFinite(crawlDelay)) throw new RangeError(`crawlDelay cannot be ${crawlDelay}`);
  return edits;
}

/** The file with these changes and all else as it was, and what is worth knowing of them. */
export function edit<T extends Body>(body: T, edits: Edits): { file: Like<T>; notes: string[] } {
  const [notes, edited] = owner.ask<string[]>({ edit: checked(edits) }, file(body));
  return { file: like(body, edited) as Like<T>, notes };
}

/** A new robots.txt. */
export function create(edits: Edits = {}): string {
  return toText(owner.ask({ create: checked(edits) })[1]);
}
