/** Ask for an API key when the service needs one. It is kept until the tab is closed. */

import { Problem } from "../../client.js";
import { byId } from "../core/dom.js";
import { inputs, service } from "../state.js";

const STORED_AS = "texseg-key";

const dialog = byId("key-dialog", HTMLDialogElement);
const field = byId("key", HTMLInputElement);

/** Returns once the service can be called. */
export async function startKey() {
  const { promise: accepted, resolve } = Promise.withResolvers();
  byId("key-form").onsubmit = async (event) => {
    event.preventDefault();
    const refusal = await tryKey(field.value.trim());
    byId("key-problem").textContent = refusal;
    if (refusal) return;
    dialog.close();
    inputs.changed();
    resolve(undefined);
  };
  // Nothing works without a key, so Escape leaves the question open.
  dialog.onclose = () => service.key || askForKey();
  if (!(await service.get("/health")).needs_key) return;
  const stored = sessionStorage.getItem(STORED_AS);
  if (stored && !(await tryKey(stored))) return;
  askForKey();
  await accepted;
}

export function askForKey() {
  service.key = undefined;
  field.value = "";
  dialog.showModal();
}

/** Why the key will not do, or nothing if it will. @param {string} key */
async function tryKey(key) {
  service.key = key;
  try {
    await service.get("/jobs?limit=1");
    sessionStorage.setItem(STORED_AS, key);
    return "";
  } catch (error) {
    service.key = undefined;
    return error instanceof Problem && error.type !== "unauthorized" ? error.message : "The service has no such key.";
  }
}
