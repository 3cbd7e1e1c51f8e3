/** Download the result or the batch in each of its forms, and copy the request that made it. */

/** @import { Parts } from "../../client.js" */
import { watch } from "../core/cells.js";
import { byId, fill, make } from "../core/dom.js";
import { running } from "../modes/batch.js";
import { mode, outcome, service } from "../state.js";
import { attempt } from "./problems.js";
import { asCurl, asPython } from "./snippets.js";

const BATCH_FILES = ["measurements.csv", "metrics.csv", "summary.csv", "results.zip"];
const COPIED_MILLISECONDS = 1500;

export function startExports() {
  watch([mode, outcome, running], () => {
    const offer = mode.value === "batch" ? batchOffer() : resultOffer();
    byId("exports").hidden = !offer;
    if (!offer) return;
    fill(byId("downloads"), ...offer.buttons);
    byId("copy-curl").onclick = () => copy("copy-curl", asCurl(offer.route, offer.request));
    byId("copy-python").onclick = () => copy("copy-python", asPython(offer.route, offer.request));
  });
}

/** @param {string} name @param {string | Blob} source A path on the service, or the file itself. */
export async function saveFile(name, source) {
  const href = URL.createObjectURL(typeof source === "string" ? await service.file(source) : source);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @typedef {{ route: string, request: Parts, buttons: HTMLElement[] } | undefined} Offer */

/** @returns {Offer} */
function resultOffer() {
  if (!outcome.value) return;
  const { request, lesson, result } = outcome.value;
  const image = /** @type {File} */ (request.image);
  const prefix = image.name.replace(/(\.\w+)?$/, ".");
  const buttons = Object.values(result.links ?? {}).map((path) => button(path.replace(/.*\//, ""), path, prefix));
  const scribbles = lesson?.scribbles[lesson.images.indexOf(image)];
  if (scribbles) buttons.push(button("scribbles.png", scribbles, prefix));
  return { route: lesson ? "/models" : "/segment", request: lesson ?? request, buttons };
}

/** @returns {Offer} */
function batchOffer() {
  if (running.value?.batch.status !== "succeeded") return;
  const path = `/batches/${running.value.batch.id}`;
  // A link cannot send a key, so with one the report is a download like the others.
  const report = service.key
    ? button("report.html", `${path}/report.html`)
    : make("a", { className: "button", href: `${service.url}${path}/report.html`, target: "_blank" }, "report.html");
  const buttons = [...BATCH_FILES.map((name) => button(name, `${path}/${name}`)), report];
  return { route: "/batches", request: running.value.request, buttons };
}

/** @param {string} name @param {string | Blob} source */
function button(name, source, prefix = "") {
  const id = `download-${name}`;
  return make("button", { id, onclick: () => attempt(id, () => saveFile(prefix + name, source)) }, name);
}

/** A page that is not served securely has no clipboard, so there the text is shown. @param {string} id @param {string} text */
async function copy(id, text) {
  try {
    await navigator.clipboard.writeText(text);
    byId(id).classList.add("copied");
    setTimeout(() => byId(id).classList.remove("copied"), COPIED_MILLISECONDS);
  } catch {
    Object.assign(byId("snippet", HTMLTextAreaElement), { hidden: false, value: text }).select();
  }
}
