// What the calls return. The fields are those of the command's JSON, in camel case.

export type Verdict = "allow" | "disallow" | "wait" | "unreachable" | "invalid";
export type Dialect = "standard" | "rfc9309" | "google" | "baidu" | "yandex" | "lenient" | "auto";
export type Use = "train-ai" | "ai-input" | "search";
export type Usage = Record<Use, "allow" | "disallow" | "unknown">;

/** The answer for one URL, and why. */
export interface Decision {
  allowed: boolean;
  verdict: Verdict;
  /** A stable code, such as `disallow-rule`. */
  cause: string;
  reason: string;
  line: number | null;
  rule: string | null;
  /** For a robots.txt that was fetched, the name of the robot's group: `*` or a robot's. */
  group?: string;
  /** The seconds that the site asks for between requests. */
  interval: number | null;
  /** For `wait` and `unreachable`, when to ask again. */
  opensAt: Date | null;
  dialect: Dialect;
  usage: Usage;
  /** For each use, the line of robots.txt that speaks of it. */
  usageLines: Record<Use, number | null>;
}

/** @internal */
export function decided(fields: Decision): Decision {
  fields.allowed = fields.verdict === "allow";
  return fields;
}

/** A robot's schedule as written. A window is like `0100-0559`, in UTC. */
export interface Schedule {
  crawlDelay: number | null;
  requestRates: { requests: number; seconds: number; window: string | null }[];
  visitTimes: string[];
}

/** What one robot may do with one page. */
export interface Page {
  /** Whether robots.txt allows fetching it now, if there is one to go by. */
  fetch: boolean | null;
  verdict: Verdict | null;
  index: boolean;
  follow: boolean;
  train: boolean;
  archive: boolean;
  snippet: boolean;
  translate: boolean;
  indexImages: boolean;
  trainOnImages: boolean;
  indexIfEmbedded: boolean;
  maxSnippet: number | null;
  maxImagePreview: string | null;
  maxVideoPreview: number | null;
  unavailableAfter: Date | null;
  usage: Usage;
  licenses: string[];
  tdmPolicy: string | null;
  /** By the name of an answer, the line, tag or header that decided it. */
  decidedBy: Record<string, { place: string; line: number | null; text: string }>;
  warnings: string[];
  links: { url: string; follow: boolean }[];
}

/** A message as a stable code and named values, for translating it. */
export interface Phrase {
  code: string;
  values: Record<string, string>;
}

/** A mistake in a robots.txt, or something worth knowing. Places count the file's bytes. */
export interface Finding {
  code: string;
  severity: "error" | "warning" | "note";
  line: number | null;
  message: string;
  help: string;
  fix: "fix" | "fix-all" | null;
  span: { start: number; end: number } | null;
  edit: { start: number; end: number; text: string } | null;
  messagePhrase: Phrase;
  helpPhrase: Phrase;
}

/** One difference in effect between two files, for one robot. */
export interface Change {
  agent: string;
  kind: string;
  path: string | null;
  old: string | null;
  new: string | null;
  oldLine: number | null;
  oldRule: string | null;
  newLine: number | null;
  newRule: string | null;
}

export interface Sitemap {
  /** Pages, or in an index other sitemaps. */
  entries: { url: string; lastmod: string | null; isSitemap: boolean }[];
  /** What was damaged, mended or skipped. */
  warnings: string[];
}
