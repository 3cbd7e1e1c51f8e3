/** The stored models: choose, download and delete. */

/** @import { StoredModel } from "texseg-api" */
import { watch } from "../core/cells.js";
import { byId, fill, make } from "../core/dom.js";
import { inputs, models, service } from "../state.js";
import { saveFile } from "./exports.js";
import { attempt } from "./problems.js";
import { chooseAlgorithm } from "./settings.js";

const menu = byId("model", HTMLSelectElement);

export async function startModels() {
  /** @type {StoredModel[]} */
  const stored = (await service.get("/models")).items;
  models.value = stored.filter(({ spec }) => spec.algorithm !== "library");
  watch([models], () => fill(menu, ...models.value.map(option)));
  menu.onchange = () => inputs.changed();
  byId("download-model").onclick = () =>
    attempt("model", () => saveFile("model.npz", `/models/${menu.value}/model.npz`));
  byId("delete-model").onclick = () => confirm("Delete this model for good?") && attempt("model", deleteModel);
}

/** Put a new model first in the list, and ready for a batch. @param {StoredModel} model */
export function useModel(model) {
  models.value = [model, ...models.value];
  chooseAlgorithm("batch", "model");
}

async function deleteModel() {
  const id = menu.value;
  await service.send(`/models/${id}`, { method: "DELETE" });
  models.value = models.value.filter((model) => model.id !== id);
  inputs.changed();
}

/** @param {StoredModel} model */
function option({ id, classes, created_at }) {
  const date = new Date(created_at).toLocaleString(undefined, { dateStyle: "short", timeStyle: "short" });
  return make("option", { value: id }, `${classes.map(({ name }) => name).join(", ")} · ${date}`);
}
