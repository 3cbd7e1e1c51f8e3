/** A batch's progress, and a row for each of its images. */

/** @import { Batch, Counts, SegmentJob } from "texseg-api" */
/** @import { Child } from "../core/dom.js" */
import { watch } from "../core/cells.js";
import { byId, fill, make, swatch } from "../core/dom.js";
import { capitalised, className, counted, figure, percent } from "../core/text.js";
import { withCode } from "../panels/problems.js";
import { shareBar } from "../panels/results.js";
import { chosen, running, SHOWN_JOBS, sent } from "./batch.js";

export function startBatchSheet() {
  watch([chosen, sent, running], () => {
    const run = sent.value === null ? running.value : null;
    const { images } = chosen.value;
    byId("batch-invitation").hidden = Boolean(run || images.length);
    byId("batch-table").hidden = !(run || images.length);
    showButtons(run?.batch);
    if (run) showCounts(run.batch.counts);
    else if (sent.value === null) showProgress(`${counted(images.length, "file")}, ready to run`, 0, images.length);
    else showProgress(`Sending ${counted(images.length, "file")}…`, sent.value, images.length);

    const waiting = () => images.slice(0, SHOWN_JOBS).map(({ name }) => make("tr", {}, cell(name), cell(), cell()));
    fill(byId("batch-rows"), ...(run?.jobs.length ? run.jobs.map(row) : waiting()));
    showKey(run?.jobs ?? []);
  });
}

/** @param {Batch} [batch] */
function showButtons(batch) {
  const hasEnded = batch?.status === "succeeded";
  byId("cancel-batch").hidden = !batch || hasEnded;
  byId("retry-batch").hidden = !(hasEnded && batch.counts.failed + batch.counts.cancelled);
}

/** Only a model's classes are the same in every row. @param {SegmentJob[]} jobs */
function showKey(jobs) {
  const classes = jobs.find(({ spec, result }) => spec.algorithm === "model" && result)?.result?.classes ?? [];
  fill(byId("batch-key"), ...classes.map((each) => make("li", {}, swatch(each.colour), className(each))));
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
  const notes = result ? result.warnings : [error?.detail.replace(`${image_name}: `, "") ?? status];
  const lines = notes.map((note) =>
    make("p", { className: error ? "failure" : "help" }, ...withCode(capitalised(note))),
  );
  return make(
    "tr",
    {},
    cell(image_name),
    cell(result && shareBar(result.classes), ...lines),
    cell(accuracy !== undefined && `${percent(accuracy)} right`),
  );
}

/** @param {Child[]} content */
const cell = (...content) => make("td", {}, ...content);
