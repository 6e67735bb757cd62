// A panel that a button opens. With a <details> on the page, Chromium takes seconds over a long paste.

import { find } from "./dom.js";

/**
 * Gives a function that closes it.
 * @param {string} buttonId @param {() => void} [beforeOpening]
 */
export function menu(buttonId, beforeOpening) {
  const opener = find(buttonId, HTMLButtonElement);
  const panel = find(opener.getAttribute("aria-controls") ?? "", HTMLElement);
  const show = (/** @type {boolean} */ isOpen) => {
    if (isOpen) beforeOpening?.();
    panel.hidden = !isOpen;
    opener.ariaExpanded = String(isOpen);
  };
  const close = () => {
    show(false);
    opener.focus();
  };
  opener.onclick = () => show(Boolean(panel.hidden));
  document.addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Escape" && !panel.hidden && !isComposing) close();
  });
  for (const type of ["click", "focusin"]) {
    document.addEventListener(type, (event) => {
      const path = event.composedPath();
      if (!(panel.hidden || path.includes(opener) || path.includes(panel))) show(false);
    });
  }
  return close;
}
