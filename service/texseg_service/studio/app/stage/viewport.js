/** Where the picture lies on the stage: zoom and pan. Stage points are CSS pixels from its top left corner. */

/** @import { Point } from "../state.js" */
import { Cell, watch } from "../core/cells.js";
import { byId } from "../core/dom.js";
import { picture, pictures } from "../state.js";

export const ZOOM_STEP = 1.25;
const [LEAST_SCALE, MOST_SCALE] = [0.01, 64];
const SHARP_SCALE = 3; // from here on, pixels are shown as squares
const [SIDE_MARGIN, TOOLBAR_MARGIN] = [20, 68];

const stage = byId("stage");
const photo = byId("photo", HTMLImageElement);

export const view = new Cell({ scale: 1, left: 0, top: 0, isFitted: true });

export function startViewport() {
  watch([picture], fit);
  watch([picture, pictures, view], place, requestAnimationFrame);
  new ResizeObserver(() => (view.value.isFitted ? fit() : view.changed())).observe(stage);
  byId("zoom-in").onclick = () => zoom(ZOOM_STEP);
  byId("zoom-out").onclick = () => zoom(1 / ZOOM_STEP);
  byId("zoom-fit").onclick = fit;
}

/** @returns {Point} */
export const centre = () => [stage.clientWidth / 2, stage.clientHeight / 2];

/** @param {Point} point @returns {Point} */
export function onPicture([x, y]) {
  const { scale, left, top } = view.value;
  return [(x - left) / scale, (y - top) / scale];
}

export function fit() {
  if (!picture.value || !stage.clientWidth) return;
  const [{ width, height }, [x, y]] = [picture.value.upload, centre()];
  const scale = Math.max(LEAST_SCALE, 2 * Math.min((x - SIDE_MARGIN) / width, (y - TOOLBAR_MARGIN) / height));
  view.value = { scale, left: x - (scale * width) / 2, top: y - (scale * height) / 2, isFitted: true };
}

/** @param {number} factor @param {Point} about The stage point that stays put. */
export function zoom(factor, about = centre()) {
  const scale = Math.min(Math.max(view.value.scale * factor, LEAST_SCALE), MOST_SCALE);
  const [x, y] = onPicture(about);
  view.value = { scale, left: about[0] - scale * x, top: about[1] - scale * y, isFitted: false };
}

/** @param {number} right @param {number} down */
export function pan(right, down) {
  const { scale, left, top } = view.value;
  view.value = { scale, left: left + right, top: top + down, isFitted: false };
}

/** A blank canvas that covers the stage, with one of its pixels to each of the screen's. @param {string} id */
export function blankLayer(id) {
  const canvas = byId(id, HTMLCanvasElement);
  canvas.width = Math.round(stage.clientWidth * devicePixelRatio);
  canvas.height = Math.round(stage.clientHeight * devicePixelRatio);
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

function place() {
  if (!picture.value) return;
  const [{ upload, preview }, { scale, left, top }] = [picture.value, view.value];
  if (photo.src !== preview) Object.assign(photo, { src: preview, alt: upload.name });
  Object.assign(photo.style, {
    translate: `${left}px ${top}px`,
    width: `${scale * upload.width}px`,
    height: `${scale * upload.height}px`,
    imageRendering: scale < SHARP_SCALE ? "auto" : "pixelated",
  });
  byId("zoom-fit").textContent = `${Math.round(100 * scale)}%`;
}
