/** Run the current algorithm or model on many files, and follow it. */

/** @import { Batch, SegmentJob } from "texseg-api" */
/** @import { Parts } from "../../client.js" */
import { latestOnly } from "../../client.js";
import { Cell, watch } from "../core/cells.js";
import { byId } from "../core/dom.js";
import { counted } from "../core/text.js";
import { onPick } from "../files.js";
import { attempt, showProblem } from "../panels/problems.js";
import { currentAlgorithm, currentSpec } from "../panels/settings.js";
import { inputs, mode, service } from "../state.js";

const [MOST_FILES, MOST_BYTES] = [1000, 2 ** 28]; // in one request
export const SHOWN_JOBS = 200;

export const chosen = new Cell({ images: /** @type {File[]} */ ([]), truths: /** @type {File[]} */ ([]) });
/** How many of the images have been sent, while they are being sent. */
export const sent = new Cell(/** @type {number | null} */ (null));
export const running = new Cell(/** @type {{ batch: Batch, jobs: SegmentJob[], request: Parts } | null} */ (null));

export function startBatch() {
  onPick("batch-folder", { webkitdirectory: true }, chooseForBatch);
  onPick("batch-files", { multiple: true }, chooseForBatch);
  onPick("batch-truths", { multiple: true }, (truths) => {
    chosen.value = { ...chosen.value, truths };
  });
  byId("run-batch").onclick = () => attempt("run-batch", submit);
  byId("cancel-batch").onclick = () => command("cancel");
  byId("retry-batch").onclick = () => command("retry");
  watch([chosen, sent], () => {
    const { images, truths } = chosen.value;
    byId("batch-chosen").textContent = [
      images.length ? counted(images.length, "file") : "No files yet",
      ...(truths.length ? [counted(truths.length, "truth")] : []),
    ].join(" · ");
    byId("run-batch", HTMLButtonElement).disabled = !images.length || sent.value !== null;
  });
  watch([mode, inputs], () => {
    byId("fit-choice").hidden = currentAlgorithm().kind !== "found";
  });
}

/** @param {File[]} files */
export function chooseForBatch(files) {
  const images = files.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  chosen.value = { images, truths: [] };
  mode.value = "batch";
  if (running.value?.batch.status === "succeeded") running.value = null;
}

async function submit() {
  const { images, truths } = chosen.value;
  const fit = currentAlgorithm().kind === "found" && byId("fit", HTMLInputElement).checked;
  const isZip = images.length === 1 && /\.zip$/i.test(images[0].name);
  const request = { [isZip ? "archive" : "images"]: images, truths, specs: [currentSpec()], fit: fit || undefined };
  const isLarge = images.length > MOST_FILES || images.reduce((sum, { size }) => sum + size, 0) > MOST_BYTES;
  sent.value = 0;
  try {
    const batch = await service.post("/batches", { ...request, ...(isLarge && !isZip && (await uploadEach(images))) });
    running.value = { batch, jobs: [], request };
  } finally {
    sent.value = null;
  }
  follow();
}

/** A file that is refused goes with the batch itself, so that it has its row in the tables. @param {File[]} files */
async function uploadEach(files) {
  const parts = { image_ids: /** @type {string[]} */ ([]), images: /** @type {File[]} */ ([]) };
  for (const [n, file] of files.entries()) {
    const upload = await service.upload(file).catch(() => null);
    if (upload) parts.image_ids.push(upload.id);
    else parts.images.push(file);
    sent.value = n + 1;
  }
  return parts;
}

/** @param {"cancel" | "retry"} verb */
function command(verb) {
  return attempt("run-batch", async () => {
    const before = running.value;
    if (!before) return;
    running.value = { ...before, batch: await service.post(`/batches/${before.batch.id}/${verb}`) };
    follow();
  });
}

const follow = latestOnly(
  async (signal) => {
    if (!running.value) return;
    const { request } = running.value;
    for await (const batch of service.follow(running.value.batch, { signal })) {
      const { items } = await service.get(`/batches/${batch.id}/jobs?limit=${SHOWN_JOBS}`, { signal });
      running.value = { batch, jobs: items, request };
    }
  },
  () => {},
  (error) => showProblem(error, "run-batch"),
);
