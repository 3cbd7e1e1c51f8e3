/** Teach classes with strokes on any of the open pictures, and save what was learnt as a model. */

/** @import { Gesture } from "../stage/gestures.js" */
/** @import { Lesson, Mark, Picture, Spec } from "../state.js" */
import { watch } from "../core/cells.js";
import { byId } from "../core/dom.js";
import { useModel } from "../panels/models.js";
import { attempt } from "../panels/problems.js";
import { currentSpec, sharedSettings } from "../panels/settings.js";
import { discard, inputs, mode, outcome, pictures, service } from "../state.js";
import { classNames, paintedLabel } from "./classes.js";
import { scribblesOn } from "./scribbles.js";

/** The result is always a model's, so that what is saved is what was seen. It is deleted when it is out of date.
 * @type {{ id: string, key: string } | null} */
let draft = null;
/** Fits take turns and are never aborted: one that ended unseen would leave its model on the service. */
let fitting = Promise.resolve();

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

/** Null until two classes are painted. @param {Picture} _ @param {Spec} spec @param {AbortSignal} signal */
export async function teachRequest(_, spec, signal) {
  const { lesson, ids, key, classes } = await currentLesson();
  if (classes < 2) return null;
  const turn = fitting.then(async () => {
    if (signal.aborted || draft?.key === key) return;
    const id = await fit(lesson, ids);
    dropDraft();
    draft = { id, key };
  });
  fitting = turn.catch(() => {});
  await turn;
  return { spec: { ...sharedSettings(), algorithm: "model", model: draft?.id, page: spec.page }, lesson };
}

async function currentLesson() {
  const marked = pictures.value.filter(({ marks }) => marks.teach.items.length);
  const page = marked.find(({ upload }) => upload.pages > 1)?.page;
  const [spec, ids] = [{ ...currentSpec(), page, class_names: classNames() }, marked.map(({ upload }) => upload.id)];
  const key = JSON.stringify([spec, ids, marked.map(({ marks }) => marks.teach.items)]);
  const scribbles = await Promise.all(marked.map(scribblesOn));
  return {
    lesson: { spec, images: marked.map(({ file }) => file), scribbles: scribbles.map(({ file }) => file) },
    ids,
    key,
    classes: new Set(scribbles.flatMap(({ labels }) => labels)).size,
  };
}

/** @param {Lesson} lesson @param {string[]} image_ids The uploads of its images. */
async function fit({ spec, scribbles }, image_ids) {
  return (await service.fit({ spec, scribbles, image_ids })).result?.model_id ?? "";
}

function dropDraft() {
  if (draft) discard(`/models/${draft.id}`);
  draft = null;
}

async function saveModel() {
  const { lesson, ids } = await currentLesson();
  useModel(await service.get(`/models/${await fit(lesson, ids)}`));
  showSaved(true);
}

/** @param {boolean} isSaved */
function showSaved(isSaved) {
  byId("save-model").hidden = isSaved;
  byId("saved").hidden = !isSaved;
  if (isSaved) byId("apply-model").focus();
}
