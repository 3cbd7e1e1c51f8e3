/** Turn the pointer and the keys into marks, zoom and pan. From the keyboard, the picture moves under a crosshair. */

/** @import { Mark, Point } from "../state.js" */
import { Cell, watch } from "../core/cells.js";
import { bindToggle, byId } from "../core/dom.js";
import { cutMark } from "../modes/cut.js";
import { teachMark } from "../modes/teach.js";
import { currentMarks, mode, picture } from "../state.js";
import { addMark, unfinished } from "./marks.js";
import { centre, fit, onPicture, pan, view, ZOOM_STEP, zoom } from "./viewport.js";

/**
 * @typedef {object} Gesture
 * @property {Point[]} points On the picture.
 * @property {number} width The brush's, on the picture.
 * @property {boolean} isDrag
 * @property {boolean} isOpposite Made with the right button or with Alt, to remove or erase.
 */

const LEAST_DRAG = 4; // on the stage
const KEY_STEP = 16;
const WHEEL_PER_DOUBLING = 400;
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
/** @type {Record<string, () => void>} */
const ZOOMS = { "+": () => zoom(ZOOM_STEP), "=": () => zoom(ZOOM_STEP), "-": () => zoom(1 / ZOOM_STEP), 0: fit };

const stage = byId("stage");
const isHand = new Cell(false);
/** @type {Gesture | null} */
let gesture = null;

export function startGestures() {
  bindToggle("hand", isHand);
  watch([mode, picture, isHand], () => stage.classList.toggle("drawing", isDrawing()));
  stage.oncontextmenu = (event) => !isDrawing() || event.preventDefault();
  stage.onpointerdown = press;
  stage.onlostpointercapture = () => {
    stage.onpointermove = null;
    finish();
  };
  stage.onwheel = (event) => {
    event.preventDefault();
    zoom(2 ** (-event.deltaY / WHEEL_PER_DOUBLING), onStage(event));
  };
  stage.onkeydown = type;
  stage.onkeyup = (event) => event.key === "Shift" && !stage.onpointermove && finish();
  stage.onblur = finish;
}

const isDrawing = () => Boolean(currentMarks()) && !isHand.value;

/** @param {PointerEvent} event */
function press(event) {
  if (!event.isPrimary) return;
  stage.classList.remove("aiming");
  stage.setPointerCapture(event.pointerId);
  if (isDrawing() && event.button !== 1) begin(onStage(event), event.button === 2 || event.altKey);
  let last = onStage(event);
  stage.onpointermove = (move) => {
    if (!move.isPrimary) return;
    const point = onStage(move);
    if (gesture) extend(point);
    else pan(point[0] - last[0], point[1] - last[1]);
    last = point;
  };
}

/** @param {KeyboardEvent} event */
function type(event) {
  const { key } = event;
  if (event.ctrlKey || event.metaKey) return;
  if (key in ZOOMS) ZOOMS[key]();
  else if (key in ARROWS) {
    if (event.shiftKey && !gesture && isDrawing()) begin(centre(), false);
    pan(KEY_STEP * ARROWS[key][0], KEY_STEP * ARROWS[key][1]);
    extend(centre());
  } else if ((key === "Enter" || key === "Backspace") && isDrawing()) {
    begin(centre(), key === "Backspace");
    finish();
  } else return;
  stage.classList.add("aiming");
  event.preventDefault();
}

/** @param {Point} point @param {boolean} isOpposite */
function begin(point, isOpposite) {
  const width = byId("brush", HTMLInputElement).valueAsNumber / view.value.scale;
  gesture = { points: [rounded(onPicture(point))], width: Math.max(1, Math.round(width)), isDrag: false, isOpposite };
  unfinished.value = markOf(gesture);
}

/** @param {Point} point */
function extend(point) {
  if (!gesture) return;
  const [[x, y], [lastX, lastY]] = [onPicture(point), gesture.points[gesture.points.length - 1]];
  if (Math.hypot(x - lastX, y - lastY) * view.value.scale < LEAST_DRAG) return;
  gesture.points.push(rounded([x, y]));
  gesture.isDrag = true;
  unfinished.value = markOf(gesture);
}

function finish() {
  const mark = unfinished.value;
  gesture = unfinished.value = null;
  if (mark && touchesPicture(mark)) addMark(mark);
}

/** @param {Gesture} gesture */
const markOf = (gesture) => (mode.value === "cut" ? cutMark(gesture) : teachMark(gesture));

/** @param {Mark} mark */
function touchesPicture({ shape, points }) {
  const { width = 0, height = 0 } = picture.value?.upload ?? {};
  if (shape !== "box") return points.some(([x, y]) => x >= 0 && y >= 0 && x < width && y < height);
  const [[x0, y0], [x1, y1]] = points;
  return Math.max(x0, 0) < Math.min(x1, width) && Math.max(y0, 0) < Math.min(y1, height);
}

/** @param {MouseEvent} event @returns {Point} */
function onStage({ clientX, clientY }) {
  const { left, top } = stage.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/** A tenth of a pixel is fine enough, and keeps requests short. @param {Point} point @returns {Point} */
const rounded = ([x, y]) => [Math.round(10 * x) / 10, Math.round(10 * y) / 10];
