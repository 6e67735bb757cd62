// The page's language.

import { make, fill, link } from "./dom.js";
import { en } from "./text-en.js";
import { zh } from "./text-zh.js";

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
  for (const element of document.querySelectorAll("[data-label]")) {
    element.ariaLabel = words.page[element.getAttribute("data-label") ?? ""];
  }
}

/** @param {string} name */
export const robotName = (name) => (name === "*" ? words.page.anyRobot : name);

/**
 * The first few of many, with a button for the rest.
 * @param {(Node | string)[]} items
 * @param {number} few
 */
export function shortList(items, few) {
  const list = make("span", { tabIndex: -1 });
  /** @param {number} count */
  const show = (count) => {
    const shown = items.slice(0, count).flatMap((item, place) => (place ? [words.comma, item] : [item]));
    const expand = () => {
      show(items.length);
      list.focus();
    };
    fill(list, count < items.length ? [...shown, " ", link(words.more(items.length - count), expand)] : shown);
  };
  show(items.length > few + 1 ? few : items.length);
  return list;
}
