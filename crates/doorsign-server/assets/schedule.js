// Each schedule as a strip of 24 hours.

import { fill, find, make } from "./dom.js";
import { robotName, shortList, words } from "./text.js";

/** @import { Schedule, Stretch } from "./api.js" */

const DAY = 24 * 60;

/** @param {number} minute */
const clock = (minute) => [Math.floor(minute / 60), minute % 60].map((part) => String(part).padStart(2, "0")).join(":");

/** @param {Stretch} stretch */
function pace({ open, interval }) {
  if (!open) return words.page.closed;
  return interval ? words.every(Number(interval.toPrecision(4))) : words.page.anyPace;
}

/** @param {Stretch} stretch */
const describe = (stretch) => `${clock(stretch.from)}–${clock(stretch.to)} UTC: ${pace(stretch)}`;

/** @param {number} offset Minutes ahead of UTC. @param {string} zone */
function hours(offset, zone) {
  const label = (/** @type {number} */ hour) => clock((hour * 60 + offset + DAY) % DAY);
  const marks = [0, 6, 12, 18, 24].map((hour) => make("span", {}, label(hour), hour === 0 && ` ${zone}`));
  return make("div", { className: "hours", ariaHidden: "true" }, ...marks);
}

/** @param {Schedule} schedule */
function day({ agents, stretches }) {
  const fastest = Math.min(...stretches.filter(({ open }) => open).map(({ interval }) => interval ?? 0));
  const parts = stretches.map((stretch) => {
    const tone = (stretch.interval ?? 0) > fastest ? "wait" : "allow";
    const part = make("div", { className: stretch.open ? tone : "disallow", title: describe(stretch) }, pace(stretch));
    part.style.flex = `${stretch.to - stretch.from} 0 0`;
    return part;
  });
  const offset = -new Date().getTimezoneOffset();
  return make(
    "div",
    { className: "day" },
    make("p", { className: "faint" }, shortList(agents.map(robotName), 3)),
    make("div", { className: "strip", role: "img", ariaLabel: stretches.map(describe).join("; ") }, ...parts),
    hours(0, "UTC"),
    offset !== 0 && hours(offset, words.localTime),
  );
}

/** @param {Schedule[]} schedules */
export function showSchedules(schedules) {
  const none = make("p", { className: "faint" }, words.page.noSchedule);
  fill(find("schedule", HTMLElement), schedules.length ? schedules.map(day) : [none]);
}
