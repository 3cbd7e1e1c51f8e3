/** A batch's progress, and a row for each of its images. */

/** @import { Counts, SegmentJob } from "texseg-api" */
import { watch } from "../core/cells.js";
import { byId, fill, make } from "../core/dom.js";
import { capitalised, counted, figure, percent } from "../core/text.js";
import { shareBar } from "../panels/results.js";
import { chosen, running, SHOWN_JOBS, sent } from "./batch.js";

export function startBatchSheet() {
  watch([chosen, sent, running], () => {
    const [{ images }, { batch, jobs } = {}] = [chosen.value, (sent.value === null && running.value) || undefined];
    const isLive = batch !== undefined && batch.status !== "succeeded";
    byId("batch-invitation").hidden = Boolean(batch || images.length);
    byId("batch-table").hidden = !byId("batch-invitation").hidden;
    byId("cancel-batch").hidden = !isLive;
    byId("retry-batch").hidden = !batch || isLive || !(batch.counts.failed + batch.counts.cancelled);
    if (batch) showCounts(batch.counts);
    else if (sent.value === null) showProgress(`${counted(images.length, "file")}, ready to run`, 0, images.length);
    else showProgress(`Sending ${counted(images.length, "file")}…`, sent.value, images.length);

    const waiting = () => images.slice(0, SHOWN_JOBS).map(({ name }) => make("tr", {}, cell(name), cell(), cell()));
    fill(byId("batch-rows"), ...(jobs?.length ? jobs.map(row) : waiting()));
  });
}

/** @param {Counts} counts */
function showCounts({ queued, running, succeeded, failed, cancelled }) {
  const total = queued + running + succeeded + failed + cancelled;
  const mishaps = Object.entries({ failed, cancelled }).filter(([, count]) => count);
  const words = [`${figure(succeeded)} of ${figure(total)} done`, ...mishaps.map(([how, count]) => `${count} ${how}`)];
  showProgress(words.join(" · "), total - queued - running, total);
}

/** @param {string} text @param {number} value @param {number} max */
function showProgress(text, value, max) {
  byId("batch-status").textContent = text;
  Object.assign(byId("progress"), { max, value });
  byId("batch-more").hidden = max <= SHOWN_JOBS;
}

/** @param {SegmentJob} job */
function row({ image_name, status, result, error }) {
  const accuracy = result?.metrics.accuracy;
  const note = make("span", { className: error ? "failure" : "quiet" }, capitalised(error?.detail ?? status));
  return make(
    "tr",
    {},
    cell(image_name),
    cell(result ? shareBar(result.classes) : note),
    cell(accuracy !== undefined && `${percent(accuracy)} right`),
  );
}

/** @param {import("../core/dom.js").Child} [content] */
const cell = (content) => make("td", {}, content);
