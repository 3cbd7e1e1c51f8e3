/** Cut out an object with a box, clicks and strokes. Every request has them all, so an undo is a shorter list. */

/** @import { Gesture } from "../stage/gestures.js" */
/** @import { Mark, Picture, Point, Spec } from "../state.js" */
import { Cell } from "../core/cells.js";
import { bindChoice } from "../core/dom.js";

const [OBJECT, BACKGROUND] = [1, 2];
/** @type {Record<number, string>} */
export const CUT_COLOURS = { [OBJECT]: "#14b86e", [BACKGROUND]: "#f0384f" };

const dragDraws = new Cell("box");
const action = new Cell("add");

export function startCut() {
  bindChoice("drag", dragDraws);
  bindChoice("action", action);
}

/** @param {Gesture} gesture @returns {Mark} */
export function cutMark({ points, width, isDrag, isOpposite }) {
  const label = isOpposite === (action.value === "add") ? BACKGROUND : OBJECT;
  if (!isDrag) return { shape: "click", points, label, width };
  if (dragDraws.value === "stroke") return { shape: "stroke", points, label, width };
  const [[x0, y0], [x1, y1]] = [points[0], points[points.length - 1]];
  const corner = (/** @type {typeof Math.min} */ pick) => /** @type {Point} */ ([pick(x0, x1), pick(y0, y1)]);
  return { shape: "box", points: [corner(Math.min), corner(Math.max)], label: OBJECT, width };
}

/** Null until the object has been shown. @param {Picture} picture @param {Spec} spec */
export function cutRequest(picture, spec) {
  const marks = picture.marks.cut.items;
  if (!marks.some(({ label }) => label === OBJECT)) return null;
  const all = (/** @type {Mark["shape"]} */ shape) => marks.filter((mark) => mark.shape === shape);
  return {
    spec: {
      ...spec,
      box: all("box")[0]?.points.flat(),
      points: all("click").map(({ points: [[x, y]], label }) => ({ x, y, object: label === OBJECT })),
      strokes: all("stroke").map(({ points, width, label }) => ({ points, width, object: label === OBJECT })),
    },
  };
}
