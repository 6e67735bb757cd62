export * from "./core.js";
export { create, diff, type Edits, edit, fix, lint } from "./files.js";
export type { Fetched, FetchPageOptions } from "./gate/deadline.js";
export { Gate } from "./gate/gate.js";
export { type Permit, Refused } from "./gate/permit.js";
export type { GateOptions } from "./gate/settings.js";
export { type PageOptions, page, readSitemap } from "./page.js";
