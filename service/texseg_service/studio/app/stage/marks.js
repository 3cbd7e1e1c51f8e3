/** Show the boxes, clicks and strokes on the picture; add to them, undo and redo. */

/** @import { History } from "../core/history.js" */
/** @import { Mark } from "../state.js" */
import { Cell, watch } from "../core/cells.js";
import { byId } from "../core/dom.js";
import { colourOf } from "../modes/classes.js";
import { CUT_COLOURS } from "../modes/cut.js";
import { currentMarks, inputs, mode, picture } from "../state.js";
import { blankLayer, view } from "./viewport.js";

const CLICK_RADIUS = 6;

/** The mark that is being drawn. */
export const unfinished = new Cell(/** @type {Mark | null} */ (null));

export function startMarks() {
  const undo = () => edit((marks) => marks.undo());
  const redo = () => edit((marks) => marks.redo());
  byId("undo").onclick = undo;
  byId("redo").onclick = redo;
  byId("clear").onclick = () => edit((marks) => Object.assign(marks, { items: [] }));
  addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof HTMLInputElement && ["text", "password"].includes(event.target.type);
    const key = event.key.toLowerCase();
    if (isTyping || !(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
    event.preventDefault();
    (key === "y" || event.shiftKey ? redo : undo)();
  });
  watch([mode, picture, inputs], () => {
    const marks = currentMarks();
    byId("undo", HTMLButtonElement).disabled = !marks?.canUndo;
    byId("redo", HTMLButtonElement).disabled = !marks?.canRedo;
    byId("clear", HTMLButtonElement).disabled = !marks?.items.length;
  });
  watch([mode, picture, inputs, view, unfinished], paint, requestAnimationFrame);
}

/** A new box takes the place of the old. @param {Mark} mark */
export function addMark(mark) {
  edit((marks) => {
    marks.items = [...marks.items.filter(({ shape }) => shape !== "box" || mark.shape !== "box"), mark];
  });
}

/** @param {(marks: History<Mark>) => unknown} change */
function edit(change) {
  const marks = currentMarks();
  if (!marks) return;
  change(marks);
  inputs.changed();
}

function paint() {
  const [layer, { scale, left, top }] = [blankLayer("marks"), view.value];
  layer.scale(devicePixelRatio, devicePixelRatio);
  layer.transform(scale, 0, 0, scale, left, top);
  layer.lineCap = layer.lineJoin = "round";
  for (const mark of [...(currentMarks()?.items ?? []), unfinished.value]) {
    if (!mark) continue;
    const [path, colour] = [pathOf(mark), mode.value === "cut" ? CUT_COLOURS[mark.label] : colourOf(mark.label)];
    const width = { stroke: mark.width, click: (2 * CLICK_RADIUS) / scale, box: 1.5 / scale }[mark.shape];
    const [edge, middle] = mark.shape === "box" ? ["#0008", "#fff"] : ["#fff", colour];
    layer.globalCompositeOperation = mark.label ? "source-over" : "destination-out";
    Object.assign(layer, { strokeStyle: edge, lineWidth: width + 3 / scale }).stroke(path);
    Object.assign(layer, { strokeStyle: middle, lineWidth: width }).stroke(path);
  }
}

/** @param {Mark} mark */
function pathOf({ shape, points }) {
  const [[x0, y0], [x1, y1] = points[0]] = points;
  // A canvas drops a line of no length, so each ends in a tiny step, and a click leaves a dot.
  return new Path2D(shape === "box" ? `M${x0},${y0}H${x1}V${y1}H${x0}Z` : `M${x0},${y0}L${points.join(" ")}h.01`);
}
