/** Show an error beside the control at fault. A place for one is an element with `data-problem="its name"`. */

import { Problem } from "../../client.js";
import { fill, make } from "../core/dom.js";
import { capitalised } from "../core/text.js";
import { askForKey } from "./key.js";

/** How a problem without pointers names a field or a part. */
const CONTROL_NAMES = /(?<=`)\w+(?=`)|(?<=the )truths?/g;

/** Do something that the user asked for, with the button `place`, if it is one, busy meanwhile.
 * @param {string} place @param {() => Promise<unknown>} action */
export async function attempt(place, action) {
  const control = document.getElementById(place) ?? make("div");
  if (control instanceof HTMLButtonElement && control.ariaBusy) return;
  clearProblems();
  control.ariaBusy = "true";
  await action().catch((error) => showProblem(error, place));
  control.ariaBusy = null;
}

export function clearProblems() {
  for (const place of document.querySelectorAll("[data-problem]")) place.replaceChildren();
  for (const control of document.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

/** @param {unknown} error @param {string} fallback The place for an error that names no control. */
export function showProblem(error, fallback) {
  if (!(error instanceof Problem)) return write(fallback, String(error));
  if (error.type === "unauthorized") return void askForKey();
  const placeIn = (/** @type {string[]} */ words) => words.find((word) => placeOf(word));
  const faults = error.errors.map(({ pointer, detail }) => ({ place: placeIn(pointer.split("/")), detail }));
  // A value that fits no branch of a union has an error for each, of which the first is the likeliest.
  for (const { place, detail } of faults.toReversed()) if (place) write(place, detail);
  if (faults.length && faults.every(({ place }) => place)) return;
  write(placeIn(error.message.match(CONTROL_NAMES) ?? []) ?? fallback, error.message);
}

/** The place of this name whose section is on show. @param {string} name */
function placeOf(name) {
  const places = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-problem]"));
  return [...places].find((place) => place.dataset.problem === name && place.closest("section")?.checkVisibility());
}

/** @param {string} name @param {string} detail */
function write(name, detail) {
  const place = placeOf(name) ?? placeOf("result");
  if (!place) return;
  fill(place, ...withCode(capitalised(detail)));
  place.closest("details")?.setAttribute("open", "");
  place.closest(".field")?.querySelector("input:not([type=range]), select")?.setAttribute("aria-invalid", "true");
  place.scrollIntoView({ block: "nearest" });
}

/** The service puts names between backticks. @param {string} text */
export const withCode = (text) => text.split("`").map((piece, n) => (n % 2 ? make("code", {}, piece) : piece));
