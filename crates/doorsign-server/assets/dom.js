// Building the page. Strings only ever become text nodes.

/** @typedef {Node | string | false | null} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, children);
  return element;
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, children) {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== null));
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`The page has no #${id}`);
  return element;
}

/** @param {string} text */
export const code = (text) => make("code", {}, text);

/** @param {string} text @param {() => void} onclick */
export const link = (text, onclick) => make("button", { type: "button", className: "link", onclick }, text);

/** @param {string} text */
export const remark = (text) => make("li", { className: "faint" }, text);
