/** Choose an algorithm, and set it up in a form that is made from `GET /algorithms`. */

/** @import { AlgorithmInfo } from "texseg-api" */
/** @import { Mode, Spec } from "../state.js" */
/** @import { Schema } from "./fields.js" */
import { Cell, watch } from "../core/cells.js";
import { byId, fill, make } from "../core/dom.js";
import { title } from "../core/text.js";
import { inputs, mode, models, service } from "../state.js";
import { field } from "./fields.js";

const FIELDS_IN_VIEW = 3;
/** Fields that other controls fill in: always, and in one mode. */
const NOT_IN_FORM = ["algorithm", "model", "box", "points", "strokes"];
const NOT_IN_MODE = { segment: ["page"], cut: ["page"], teach: ["page", "class_names"], batch: [] };

/** @param {AlgorithmInfo} algorithm */
const needsNoMarks = ({ name, kind }) =>
  name === "model" ? models.value.length > 0 : !["taught", "object"].includes(kind);
/** @type {Record<Mode, (algorithm: AlgorithmInfo) => boolean>} */
const SUITS = {
  segment: needsNoMarks,
  batch: needsNoMarks,
  cut: ({ kind }) => kind === "object",
  teach: ({ kind, learns }) => kind === "taught" && learns,
};

/** @type {AlgorithmInfo[]} */
let algorithms = [];
const chosen = new Cell({ segment: "auto", batch: "auto", cut: "graphcut", teach: "learned" });
/** By a field's name and schema, so that one that algorithms share keeps its value between them.
 * @type {Map<string, unknown>} */
const values = new Map();

export async function startSettings() {
  algorithms = await service.get("/algorithms");
  const menu = byId("algorithm", HTMLSelectElement);
  menu.onchange = () => chooseAlgorithm(mode.value, menu.value);
  watch([mode, chosen, models], showForm);
  // Settings carry over to other modes and images, where they must not act unseen.
  watch([mode, chosen, models, inputs], () => {
    const folded = Object.keys(valuesOf(currentFields())).filter((name) => byId(`field-${name}`).closest("details"));
    byId("more-in-use").textContent = folded.map((name) => ` · ${title(name)}`).join("");
  });
}

/** @param {Mode} where @param {string} name */
export function chooseAlgorithm(where, name) {
  chosen.value = { ...chosen.value, [where]: name };
  if (where === mode.value) inputs.changed();
}

export function currentAlgorithm() {
  const suitable = algorithms.filter(SUITS[mode.value]);
  return suitable.find(({ name }) => name === chosen.value[mode.value]) ?? suitable[0];
}

/** @returns {Spec} */
export function currentSpec() {
  const { name } = currentAlgorithm();
  const model = name === "model" && { model: byId("model", HTMLSelectElement).value };
  return { algorithm: name, ...model, ...valuesOf(currentFields()) };
}

/** The settings that every algorithm takes. */
export const sharedSettings = () => valuesOf(currentFields().filter(({ isShared }) => isShared));

/** @param {ReturnType<typeof currentFields>} fields */
function valuesOf(fields) {
  return Object.fromEntries(fields.map(({ name, key }) => [name, values.get(key)]).filter(([, v]) => v !== undefined));
}

/** The algorithm's own fields, and then those that all share. */
function currentFields() {
  const { properties = {}, $defs = {} } = /** @type {Schema} */ (currentAlgorithm().spec_schema);
  return Object.entries(properties)
    .filter(([name]) => ![...NOT_IN_FORM, ...NOT_IN_MODE[mode.value]].includes(name))
    .map(([name, schema]) => ({
      name,
      schema: { ...$defs[schema.anyOf?.[0].$ref?.split("/").at(-1) ?? ""], ...schema },
      key: JSON.stringify([name, schema]),
      isShared: algorithms.every(({ spec_schema }) => name in Object(spec_schema.properties)),
    }))
    .sort((a, b) => Number(a.isShared) - Number(b.isShared));
}

function showForm() {
  const [current, fields] = [currentAlgorithm(), currentFields()];
  const option = (/** @type {AlgorithmInfo} */ each) => make("option", { selected: each === current }, each.name);
  fill(byId("algorithm"), ...algorithms.filter(SUITS[mode.value]).map(option));
  byId("algorithm-help").textContent = current.description;
  byId("model-choice").hidden = current.name !== "model";

  const elements = fields.map(({ name, schema, key }) =>
    field(name, schema, values.get(key), (value) => {
      values.set(key, value);
      inputs.changed();
    }),
  );
  // Where there is drawing to do, the marks matter more than any setting.
  const own = fields.filter(({ isShared }) => !isShared).length;
  const inView = SUITS[mode.value] === needsNoMarks ? Math.min(own, FIELDS_IN_VIEW) : 0;
  fill(byId("fields"), ...elements.slice(0, inView));
  fill(byId("more-fields"), ...elements.slice(inView));
}
