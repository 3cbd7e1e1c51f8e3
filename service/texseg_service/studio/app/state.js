/** What the parts of the studio share. Each part watches the cells that it shows. */

/** @import { Image, SegmentResult, StoredModel } from "texseg-api" */
/** @import { Parts } from "../client.js" */
/** @import { History } from "./core/history.js" */
/** @import { Raster } from "./core/png.js" */
import { Texseg } from "../client.js";
import { Cell } from "./core/cells.js";

/** @typedef {"segment" | "cut" | "teach" | "batch"} Mode */
/** @typedef {[x: number, y: number]} Point */
/** @typedef {{ algorithm: string } & Record<string, unknown>} Spec */

/**
 * @typedef {object} Mark Something drawn on a picture, in its full-size pixels.
 * @property {"click" | "box" | "stroke"} shape
 * @property {Point[]} points
 * @property {number} label Its class; 0 erases.
 * @property {number} width
 */

/**
 * @typedef {object} Picture An open image.
 * @property {File} file
 * @property {Image} upload
 * @property {number} page
 * @property {string} preview A URL.
 * @property {File} [truth]
 * @property {boolean} [isExample]
 * @property {() => void} [onClose]
 * @property {{ cut: History<Mark>, teach: History<Mark> }} marks
 */

/** @typedef {{ spec: Spec, images: File[], scribbles: File[] }} Lesson The request that fits a model. */

/**
 * @typedef {object} Outcome A segmentation of the picture.
 * @property {Parts} request As it could be sent afresh, with files in place of ids.
 * @property {Lesson} [lesson] In Teach, what its model was fitted to.
 * @property {string} kind
 * @property {SegmentResult} result
 * @property {number} milliseconds
 * @property {Raster} labels
 */

export const service = new Texseg(new URL(".", location.href).href);

/** Delete something that is no longer needed. If that fails it merely stays, so nobody is told. @param {string} path */
export const discard = (path) => service.send(path, { method: "DELETE", keepalive: true }).catch(() => {});

export const mode = new Cell(/** @type {Mode} */ ("segment"));
export const pictures = new Cell(/** @type {Picture[]} */ ([]));
export const picture = new Cell(/** @type {Picture | null} */ (null));
export const outcome = new Cell(/** @type {Outcome | null} */ (null));
export const models = new Cell(/** @type {StoredModel[]} */ ([]));

/** The label whose line in the legend is pointed at, or 0. */
export const spotlight = new Cell(0);

/** Has no value: it changes when a mark, a setting or anything else that goes into a request does. */
export const inputs = new Cell(undefined);

/** The picture's marks, in a mode that has any. */
export const currentMarks = () =>
  mode.value === "cut" || mode.value === "teach" ? picture.value?.marks[mode.value] : undefined;
