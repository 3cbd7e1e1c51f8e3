/** The named classes that are taught, and which of them the brush paints. */

import { byId, fill, make, swatch } from "../core/dom.js";
import { className } from "../core/text.js";
import { inputs } from "../state.js";

/** The service's first colours, so that a stroke has the colour that its class will have. */
const COLOURS = "2f7de1 ff9f1c 2bb673 e63950 9b5de5 ffe14d 35d0e0 f78fc8 96592d b4e04b 12707a c9c3f5".split(" ");

const UNNAMED = ["", ""];

let names = [...UNNAMED];
let painted = 1;

export function startClasses() {
  byId("add-class").onclick = () => {
    painted = names.push("");
    showClasses();
    byId(`class-${painted}`).focus();
  };
  byId("eraser").onchange = () => paintWith(0);
  showClasses();
}

/** @param {number} label */
export const colourOf = (label) => `#${COLOURS.at(label - 1)}`;

/** The label that the brush paints; 0 for the eraser. */
export const paintedLabel = () => painted;

export const classNames = () => Object.fromEntries(names.map((name, n) => [n + 1, className({ label: n + 1, name })]));

export function nameClasses(given = UNNAMED) {
  [names, painted] = [[...given], 1];
  showClasses();
}

/** @param {number} label */
function paintWith(label) {
  painted = label;
  byId(label ? `paint-${label}` : "eraser", HTMLInputElement).checked = true;
}

function showClasses() {
  fill(byId("classes"), ...names.map((name, n) => row(n + 1, name)));
  byId("add-class").hidden = names.length === COLOURS.length;
  paintWith(painted);
}

/** @param {number} label @param {string} value */
function row(label, value) {
  const choose = () => paintWith(label);
  const radio = make("input", { type: "radio", name: "paint", id: `paint-${label}`, onchange: choose });
  const name = make("input", { id: `class-${label}`, value, placeholder: className({ label }), maxLength: 200 });
  radio.ariaLabel = `Paint class ${label}`;
  name.ariaLabel = `Name of class ${label}`;
  name.onclick = choose;
  name.onchange = () => {
    names[label - 1] = name.value.trim();
    inputs.changed();
  };
  return make("div", { className: "class" }, make("label", {}, radio, swatch(colourOf(label))), name);
}
