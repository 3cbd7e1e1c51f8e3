/** A form field for one property of a JSON Schema. The service checks the values, and its problems say what is wrong. */

import { make } from "../core/dom.js";
import { title, unitSign } from "../core/text.js";
import { withCode } from "./problems.js";

/**
 * @typedef {object} Schema
 * @property {string} [type]
 * @property {string} [description]
 * @property {unknown} [default]
 * @property {(string | number | boolean)[]} [enum]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {Schema[]} [anyOf]
 * @property {string} [$ref]
 * @property {Record<string, Schema>} [properties]
 * @property {Record<string, Schema>} [$defs]
 */
/** @typedef {(value: unknown) => void} Setter It is given undefined for a field that is left empty. */

const WIDEST_SLIDER = 100;

/** @param {string} name @param {Schema} schema @param {unknown} value @param {Setter} set */
export function field(name, schema, value, set) {
  const id = `field-${name}`;
  const help = make("p", { id: `${id}-help`, className: "help" }, ...withCode(schema.description ?? ""));
  const problem = make("p", { id: `${id}-problem`, role: "alert" });
  const inputs = schema.properties ? group(schema.properties, Object(value), set) : controls(schema, value, set);
  problem.dataset.problem = name;
  inputs[0].id = id;
  inputs[0].setAttribute("aria-describedby", `${problem.id} ${help.id}`);
  const label = make("label", { htmlFor: id }, title(name));
  return make("div", { className: "field" }, label, make("div", { className: "inputs" }, ...inputs), problem, help);
}

/** @param {Schema} schema @param {unknown} value @param {Setter} set @returns {HTMLElement[]} */
function controls(schema, value, set) {
  const choices = schema.type === "boolean" ? [false, true] : schema.enum;
  if (choices) return [menu(choices, value ?? schema.default, set)];
  const box = textBox(schema.default === null ? "auto" : written(schema.default), value, set);
  const { minimum = -Infinity, maximum = Infinity } = schema;
  if (typeof schema.default !== "number" || maximum - minimum > WIDEST_SLIDER) return [box];

  // The box is for the keyboard, so the slider is left out of its way.
  const step = schema.type === "integer" ? 1 : 10 ** Math.floor(Math.log10((maximum - minimum) / 50));
  const slider = make("input", { type: "range", min: `${minimum}`, max: `${maximum}`, step: `${step}`, tabIndex: -1 });
  const follow = () => Object.assign(slider, { value: box.value || box.placeholder });
  slider.ariaHidden = "true";
  slider.oninput = () => Object.assign(box, { value: slider.value });
  slider.onchange = () => set(slider.valueAsNumber);
  box.oninput = follow;
  return [box, follow()];
}

/** An object, which is sent once a property without a default has a value. The service says if another lacks one.
 * @param {Record<string, Schema>} properties @param {Record<string, unknown>} given @param {Setter} set */
function group(properties, given, set) {
  const values = { ...given };
  return Object.entries(properties).map(([name, schema]) => {
    const [control] = controls(schema, values[name], (value) => {
      values[name] = value;
      const isBegun = Object.keys(values).some((each) => values[each] !== undefined && !properties[each].default);
      set(isBegun ? { ...values } : undefined);
    });
    return Object.assign(control, { placeholder: name, ariaLabel: schema.description ?? title(name) });
  });
}

/** @param {unknown[]} choices @param {unknown} value @param {Setter} set */
function menu(choices, value, set) {
  const options = choices.map((choice) => make("option", { selected: choice === value }, unitSign(String(choice))));
  const select = make("select", { onchange: () => set(choices[select.selectedIndex]) }, ...options);
  return select;
}

/** @param {string} placeholder @param {unknown} value @param {Setter} set */
function textBox(placeholder, value, set) {
  const box = make("input", { placeholder, value: written(value), spellcheck: false, autocomplete: "off" });
  box.onchange = () => set(read(box.value.trim()));
  return box;
}

/** @param {unknown} value */
const written = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** A number, JSON, or else a word. @param {string} text */
function read(text) {
  if (!text) return undefined;
  if (Number.isFinite(Number(text))) return Number(text);
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
