/** Numbers and names as people read them. */

const SHORT_FORMS = new Map([
  ["iou", "IoU"],
  ["nmi", "NMI"],
  ["boundary_f", "Boundary F"],
  ["adjusted_rand_index", "Adjusted Rand index"],
]);

/** @param {number} fraction */
export const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;

/** @param {number} value */
export const figure = (value) =>
  value.toLocaleString("en", Math.abs(value) < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} unit */
export const unitSign = (unit) => (unit === "um" ? "µm" : unit);

/** A file's name at the start is left as it is. @param {string} text */
export const capitalised = (text) => text.replace(/^[a-z](?=[a-z]*( |$))/, (first) => first.toUpperCase());

/** A class that nobody has named is called by its number. @param {{ label: number, name?: string }} summary */
export const className = ({ label, name }) => (name && name !== String(label) ? name : `Class ${label}`);

/** @param {string} name A name from the API, such as `error_rate`. */
export const title = (name) => SHORT_FORMS.get(name) ?? capitalised(name.replaceAll("_", " "));
