/** The legend, the warnings and the scores. */

/** @import { ClassSummary, SegmentResult } from "texseg-api" */
/** @import { Outcome } from "../state.js" */
import { watch } from "../core/cells.js";
import { byId, fill, make, swatch } from "../core/dom.js";
import { capitalised, className, counted, figure, percent, title, unitSign } from "../core/text.js";
import { outcome, spotlight } from "../state.js";
import { withCode } from "./problems.js";

const MOST_IN_A_BAR = 64;
const HEADLINE_SCORES = ["accuracy", "iou", "achievable_accuracy", "boundary_recall"];

export function startResults() {
  watch([outcome], () => {
    spotlight.value = 0;
    byId("no-result").hidden = Boolean(outcome.value);
    byId("classes-found").hidden = !outcome.value;
    byId("scores").hidden = !outcome.value?.result.truth_reading;
    if (!outcome.value) return;
    showLegend(outcome.value);
    showScores(outcome.value.result);
  });
}

/** The classes side by side, each as wide as its share. @param {ClassSummary[]} classes */
export function shareBar(classes) {
  if (classes.length > MOST_IN_A_BAR) return make("span", {}, counted(classes.length, "region"));
  const shares = classes.map((each) => `${className(each)}: ${percent(each.fraction)}`).join(", ");
  const parts = classes.filter(({ pixels }) => pixels).map(({ colour, fraction }) => swatch(colour, fraction));
  return make("div", { className: "shares", role: "img", title: shares }, ...parts);
}

/** @param {Outcome} outcome */
function showLegend({ kind, result, milliseconds }) {
  const { classes, warnings } = result;
  const count = `${classes.length} ${classes.length === 1 ? "class" : "classes"}`;
  byId("headline").textContent =
    { object: "Cut-out", superpixels: counted(classes.length, "superpixel") }[kind] ?? count;
  byId("timing").textContent = `${figure(Math.round(milliseconds))} ms`;
  const listed = kind === "superpixels" ? [] : classes;
  fill(byId("share-bar"), listed.length > 0 && shareBar(listed));
  fill(byId("legend"), ...listed.map((each) => legendLine(each, result)));
  fill(byId("warnings"), ...warnings.map((warning) => make("li", {}, ...withCode(capitalised(warning)))));
}

/** @param {ClassSummary} summary @param {SegmentResult} result */
function legendLine({ label, name, colour, fraction, pixels, area }, { pixel_size }) {
  const size = pixel_size ? `${figure(area ?? 0)} ${unitSign(pixel_size.unit ?? "um")}²` : `${figure(pixels)} px`;
  const line = make(
    "li",
    { tabIndex: 0 },
    swatch(colour),
    make("span", { className: "name" }, className({ label, name })),
    make("span", { className: "area" }, size),
    make("span", { className: "share" }, percent(fraction)),
  );
  line.onpointerenter = line.onfocus = () => Object.assign(spotlight, { value: label });
  line.onpointerleave = line.onblur = () => Object.assign(spotlight, { value: 0 });
  return line;
}

/** @param {SegmentResult} result */
function showScores({ metrics, truth_reading }) {
  const entry = (/** @type {string} */ name, /** @type {string} */ text) =>
    make("div", {}, make("dt", {}, title(name)), make("dd", {}, text));
  const headlines = HEADLINE_SCORES.filter((name) => name in metrics).slice(0, 2);
  fill(byId("main-scores"), ...headlines.map((name) => entry(name, percent(metrics[name]))));
  fill(byId("all-scores"), ...Object.entries(metrics).map(([name, value]) => entry(name, figure(value))));
  byId("truth-reading").textContent = `${capitalised(truth_reading ?? "")}.`;
}
