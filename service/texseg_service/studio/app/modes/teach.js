/** Teach classes with strokes on any of the open pictures, and save what was learnt as a model. */

/** @import { Gesture } from "../stage/gestures.js" */
/** @import { Mark, Picture, Spec } from "../state.js" */
import { watch } from "../core/cells.js";
import { byId } from "../core/dom.js";
import { useModel } from "../panels/models.js";
import { attempt } from "../panels/problems.js";
import { currentSpec, sharedSettings } from "../panels/settings.js";
import { discard, inputs, mode, outcome, pictures, service } from "../state.js";
import { classNames, paintedLabel } from "./classes.js";
import { scribblesOn } from "./scribbles.js";

/** Strokes on other pictures reach this one through a model, which is deleted when it is out of date.
 * @type {{ id: string, key: string } | null} */
let draft = null;

export function startTeach() {
  const save = byId("save-model", HTMLButtonElement);
  save.onclick = () => attempt("save-model", saveModel);
  byId("apply-model").onclick = () => {
    mode.value = "batch";
  };
  watch([outcome], () => {
    save.disabled = !outcome.value;
  });
  watch([inputs], () => showSaved(false));
  addEventListener("pagehide", dropDraft);
}

/** @param {Gesture} gesture @returns {Mark} */
export const teachMark = ({ points, width, isOpposite }) => ({
  shape: "stroke",
  points,
  width,
  label: isOpposite ? 0 : paintedLabel(),
});

/** Null until two classes are painted. @param {Picture} picture @param {Spec} spec @param {AbortSignal} signal */
export async function teachRequest(picture, spec, signal) {
  const { lesson, key, classes } = await currentLesson();
  if (classes < 2) return null;
  if (lesson.image_ids.every((id) => id === picture.upload.id)) {
    return { spec: lesson.spec, scribbles: lesson.scribbles[0] };
  }
  if (draft?.key !== key) {
    const id = await fit(lesson, signal);
    dropDraft();
    draft = { id, key };
  }
  return { spec: { ...sharedSettings(), algorithm: "model", model: draft.id, page: spec.page } };
}

async function currentLesson() {
  const marked = pictures.value.filter(({ marks }) => marks.teach.items.length);
  const page = marked.find(({ upload }) => upload.pages > 1)?.page;
  const [spec, ids] = [{ ...currentSpec(), page, class_names: classNames() }, marked.map(({ upload }) => upload.id)];
  const key = JSON.stringify([spec, ids, marked.map(({ marks }) => marks.teach.items)]);
  const scribbles = await Promise.all(marked.map(scribblesOn));
  return {
    lesson: { spec, image_ids: ids, scribbles: scribbles.map(({ file }) => file) },
    key,
    classes: new Set(scribbles.flatMap(({ labels }) => labels)).size,
  };
}

/** @param {Record<string, unknown>} lesson @param {AbortSignal} [signal] */
async function fit(lesson, signal) {
  return (await service.fit(lesson, { signal })).result?.model_id ?? "";
}

function dropDraft() {
  if (draft) discard(`/models/${draft.id}`);
  draft = null;
}

async function saveModel() {
  useModel(await service.get(`/models/${await fit((await currentLesson()).lesson)}`));
  showSaved(true);
}

/** @param {boolean} isSaved */
function showSaved(isSaved) {
  byId("save-model").hidden = isSaved;
  byId("saved").hidden = !isSaved;
  if (isSaved) byId("apply-model").focus();
}
