/** Strokes as a scribble map. They are painted here, since a canvas would blend their edges into other labels. */

/** @import { Raster } from "../core/png.js" */
/** @import { Picture, Point } from "../state.js" */
import { encode } from "../core/png.js";

/** The map as a file, and the labels that the eraser has left in it. @param {Picture} picture */
export async function scribblesOn({ upload: { name, width, height }, marks }) {
  const map = { width, height, values: new Uint8Array(width * height) };
  for (const { points, label, width: brush } of marks.teach.items) {
    for (const [n, point] of points.entries()) paintLine(map, points[n - 1] ?? point, point, brush / 2, label);
  }
  const used = new Set(marks.teach.items.map(({ label }) => label));
  return {
    file: new File([await encode(map)], `${name.replace(/\.\w+$/, "")}.scribbles.png`),
    labels: [...used].filter((label) => label && map.values.includes(label)),
  };
}

/** @param {Raster} map @param {Point} from @param {Point} to @param {number} radius @param {number} label */
function paintLine({ width, height, values }, [x0, y0], [x1, y1], radius, label) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const [[left, right], [top, bottom]] = [span(x0, x1, radius, width), span(y0, y1, radius, height)];
  for (let y = top; y < bottom; y++) {
    for (let x = left; x < right; x++) {
      const [u, v] = [x + 0.5 - x0, y + 0.5 - y0];
      const along = Math.min(Math.max((u * dx + v * dy) / (dx * dx + dy * dy || 1), 0), 1);
      if ((u - along * dx) ** 2 + (v - along * dy) ** 2 <= radius ** 2) values[y * width + x] = label;
    }
  }
}

/** @param {number} from @param {number} to @param {number} radius @param {number} length */
function span(from, to, radius, length) {
  return [Math.max(Math.floor(Math.min(from, to) - radius), 0), Math.min(Math.max(from, to) + radius, length)];
}
