/** The built-in examples, each of which opens in its own mode with a few marks. */

/** @import { Mark, Mode } from "./state.js" */
import { byId, fill, make } from "./core/dom.js";
import { nameClasses } from "./modes/classes.js";
import { attempt } from "./panels/problems.js";
import { load, show } from "./pictures.js";
import { mode, pictures, service } from "./state.js";

/**
 * @typedef {object} Example
 * @property {string} title
 * @property {string} caption
 * @property {string} credit
 * @property {Mode} mode
 * @property {string} image
 * @property {string} [truth]
 * @property {string[]} [classes]
 * @property {Mark[]} [marks]
 */

const FOLDER = "/studio/examples";

export async function startExamples() {
  /** @type {Example[]} */
  const examples = await service.get(`${FOLDER}/examples.json`);
  fill(byId("examples"), ...examples.map(card));
}

/** @param {Example} example */
function card(example) {
  return make(
    "button",
    { className: "example", title: example.credit, onclick: () => attempt("image", () => open(example)) },
    make("img", { src: `${service.url}${FOLDER}/${example.image}`, alt: "" }),
    make("strong", {}, example.title),
    make("small", {}, example.caption),
  );
}

/** @param {Example} example */
async function open(example) {
  const loaded = await load(await fetched(example.image));
  if (example.truth) loaded.truth = await fetched(example.truth);
  loaded.isExample = true;
  mode.value = example.mode;
  show(loaded);
  if (example.mode === "cut") loaded.marks.cut.items = example.marks ?? [];
  const isTeaching = pictures.value.some(({ marks }) => marks.teach.items.length);
  if (example.mode === "teach" && !isTeaching) {
    nameClasses(example.classes);
    loaded.marks.teach.items = example.marks ?? [];
    loaded.onClose = nameClasses;
  }
}

/** @param {string} name */
const fetched = async (name) => new File([await service.file(`${FOLDER}/${name}`)], name);
