/** Find and make elements. */

/** @import { Cell } from "./cells.js" */
import { watch } from "./cells.js";

/** @typedef {Node | string | false | null | undefined} Child */

/** @template {HTMLElement} [Kind=HTMLElement] @param {string} id @param {new () => Kind} [kind] */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`the page has no such element as #${id}`);
  return /** @type {Kind} */ (element);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {Child[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  fill(element, ...children);
  return element;
}

/** @param {HTMLElement} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => typeof child === "string" || child instanceof Node));
}

/** An element in a class's colour, which grows in a row in proportion to `share`.
 * @param {string} colour @param {number} [share] */
export function swatch(colour, share = 0) {
  const element = make("i", { className: "swatch" });
  Object.assign(element.style, { background: colour, flexGrow: share });
  return element;
}

/** Keep the radio buttons called `name` and a cell in step.
 * @template {string} Choice @param {string} name @param {Cell<Choice>} cell */
export function bindChoice(name, cell) {
  for (const radio of /** @type {NodeListOf<HTMLInputElement>} */ (document.getElementsByName(name))) {
    radio.onchange = () => {
      cell.value = /** @type {Choice} */ (radio.value);
    };
    watch([cell], () => {
      radio.checked = radio.value === cell.value;
    });
  }
}

/** Keep a toggle button and a cell in step. @param {string} id @param {Cell<boolean>} cell */
export function bindToggle(id, cell) {
  byId(id).onclick = () => {
    cell.value = !cell.value;
  };
  watch([cell], () => byId(id).setAttribute("aria-pressed", String(cell.value)));
}
