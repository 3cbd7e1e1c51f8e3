/** The outcome over the picture. It is painted at the screen's resolution, so outlines stay thin at any zoom. */

/** @import { Raster } from "../core/png.js" */
/** @import { Outcome } from "../state.js" */
import { latestOnly } from "../../client.js";
import { Cell, watch } from "../core/cells.js";
import { bindToggle, byId } from "../core/dom.js";
import { decode } from "../core/png.js";
import { showProblem } from "../panels/problems.js";
import { outcome, service, spotlight } from "../state.js";
import { blankLayer, view } from "./viewport.js";

const OUTLINE = packed("#ffffff", 0.95);
const VEIL = "#0c0d12";
const DOUBT = "#e619b8";

const opacity = byId("opacity", HTMLInputElement);
const doubtButton = byId("unsure", HTMLButtonElement);
const showsOutlines = new Cell(true);
const showsDoubt = new Cell(false);
const confidence = new Cell(/** @type {Raster | null} */ (null));

export function startOverlay() {
  bindToggle("outlines", showsOutlines);
  bindToggle("unsure", showsDoubt);
  opacity.oninput = () => view.changed();
  const updateConfidence = latestOnly(fetchConfidence, settle, (error) => {
    settle(null);
    showProblem(error, "result");
  });
  watch([outcome, showsDoubt], () => {
    confidence.value = null;
    doubtButton.disabled = !outcome.value?.result.links?.confidence;
    doubtButton.ariaBusy = "true";
    updateConfidence();
  });
  watch([outcome, view, spotlight, showsOutlines, confidence], paint, requestAnimationFrame);
}

/** @param {AbortSignal} signal */
async function fetchConfidence(signal) {
  const link = outcome.value?.result.links?.confidence;
  return link && showsDoubt.value ? decode(await service.file(link, { signal })) : null;
}

/** @param {Raster | null} latest */
function settle(latest) {
  confidence.value = latest;
  doubtButton.ariaBusy = "false";
}

function paint() {
  const layer = blankLayer("overlay");
  if (!outcome.value) return;
  const { width, height, values: labels } = outcome.value.labels;
  const [left, columns] = visible(view.value.left, width, layer.canvas.width);
  const [top, rows] = visible(view.value.top, height, layer.canvas.height);
  if (!columns.length || !rows.length) return;

  const [shades, colours] = confidence.value ? [confidence.value.values, doubts()] : [labels, tints(outcome.value)];
  const reach = showsOutlines.value ? Math.ceil(devicePixelRatio) : 0;
  const image = new ImageData(columns.length, rows.length);
  const pixels = new Uint32Array(image.data.buffer);
  for (let y = 0, n = 0; y < rows.length; y++) {
    const [row, above] = [rows[y] * width, rows[Math.max(y - reach, 0)] * width];
    for (let x = 0; x < columns.length; x++) {
      const label = labels[row + columns[x]];
      const isBorder = label !== labels[above + columns[x]] || label !== labels[row + columns[Math.max(x - reach, 0)]];
      pixels[n++] = isBorder ? OUTLINE : colours[shades[row + columns[x]]];
    }
  }
  layer.putImageData(image, left, top);
}

/**
 * Along one axis: the first pixel of the layer that the picture covers, and the picture's pixel under each from there.
 * @param {number} offset @param {number} pictureLength @param {number} layerLength @returns {[number, Int32Array]}
 */
function visible(offset, pictureLength, layerLength) {
  const [start, scale] = [offset * devicePixelRatio, view.value.scale * devicePixelRatio];
  const first = Math.max(Math.round(start), 0);
  const length = Math.min(Math.round(start + scale * pictureLength), layerLength) - first;
  return [first, Int32Array.from({ length }, (_, n) => Math.min((first + n + 0.5 - start) / scale, pictureLength - 1))];
}

/** The colour over each label. A cut-out is left clear, and what is around it veiled. @param {Outcome} outcome */
function tints({ kind, result }) {
  const [colours, strength] = [new Uint32Array(2 ** 16), opacity.valueAsNumber];
  const veil = packed(VEIL, Math.sqrt(strength));
  if (spotlight.value) return colours.fill(veil).fill(0, spotlight.value, spotlight.value + 1);
  colours[0] = veil;
  if (kind === "object" || kind === "superpixels") return colours;
  for (const { label, colour } of result.classes) colours[label] = packed(colour, strength);
  return colours;
}

/** The colour over each confidence from 0 to 255: none when sure, and the most from even odds down. */
function doubts() {
  const most = Math.sqrt(opacity.valueAsNumber);
  return Uint32Array.from({ length: 256 }, (_, sure) => packed(DOUBT, most * Math.min(1, 2 * (1 - sure / 255))));
}

/** One pixel of an `ImageData`. @param {string} colour As `#rrggbb`. @param {number} alpha */
function packed(colour, alpha) {
  const rgb = Number.parseInt(colour.slice(1), 16);
  return new Uint32Array(Uint8Array.of(rgb >> 16, rgb >> 8, rgb, Math.round(255 * alpha)).buffer)[0];
}
