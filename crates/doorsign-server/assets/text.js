// The page's language.

import { fill, link, make } from "./dom.js";
import { en } from "./text-en.js";
import { zh } from "./text-zh.js";

/** @import { Phrase } from "./api.js" */

/** The engine's messages by their codes. It words them in English itself. @type {Record<string, string>} */
const chinesePhrases = await (await fetch(new URL("phrases-zh.json", import.meta.url))).json();

/** The words in the current language. */
export let words = en;

/** @param {string} language */
export function speak(language) {
  words = language.startsWith("zh") ? zh : en;
  document.documentElement.lang = words.code;
  document.title = `doorsign · ${words.page.tagline}`;
  for (const element of document.querySelectorAll("[data-text]")) {
    element.textContent = words.page[element.getAttribute("data-text") ?? ""];
  }
  for (const element of document.querySelectorAll("[data-hint]")) {
    element.setAttribute("placeholder", words.page[element.getAttribute("data-hint") ?? ""]);
  }
  for (const element of document.querySelectorAll("[data-label]")) {
    element.ariaLabel = words.page[element.getAttribute("data-label") ?? ""];
  }
}

/** One of the engine's messages as a sentence. @param {Phrase} phrase @param {string} english */
export function say({ code, values }, english) {
  if (words === en) return english && `${english.charAt(0).toUpperCase()}${english.slice(1)}.`;
  return `${chinesePhrases[code].replace(/\{(\w+)\}/g, (_, name) => String(values[name]))}。`;
}

/** @param {string} name */
export const robotName = (name) => (name === "*" ? words.page.anyRobot : name);

/**
 * The first few of many, with a button for the rest.
 * @template Item
 * @param {Item[]} items
 * @param {number} few
 * @param {(item: Item) => Node} label
 */
export function shortList(items, few, label) {
  const list = make("span", {});
  /** @param {number} count */
  const show = (count) => {
    const shown = items
      .slice(0, count)
      .flatMap((item, place) => [place > 0 && words.comma, label(item)]);
    const isWhole = count === items.length;
    const toggle = link(isWhole ? words.page.fewer : words.more(items.length - count), () => {
      show(isWhole ? few : items.length);
      list.querySelector("button")?.focus({ preventScroll: true });
    });
    // A long list scrolls by itself, so that what stands beside it stays in sight.
    const names = isWhole ? [make("span", { className: "names", tabIndex: 0 }, ...shown)] : shown;
    fill(list, items.length > few + 1 ? [...names, " ", toggle] : shown);
  };
  show(items.length > few + 1 ? few : items.length);
  return list;
}

/** @param {string[]} names @param {number} few */
export const robotList = (names, few) =>
  shortList(names, few, (name) => make("bdi", {}, robotName(name)));
