/** The open images, and the current one's facts, page and truth. */

/** @import { Image } from "texseg-api" */
/** @import { Picture } from "../state.js" */
import { watch } from "../core/cells.js";
import { byId, fill, make } from "../core/dom.js";
import { figure, unitSign } from "../core/text.js";
import { onPick } from "../files.js";
import { close, load, show, turnTo } from "../pictures.js";
import { inputs, picture, pictures } from "../state.js";
import { attempt } from "./problems.js";

const page = byId("page", HTMLInputElement);

export function startImagePanel() {
  onPick("open", { multiple: true }, openFiles);
  byId("open-another").onclick = () => {
    picture.value = null;
  };
  byId("back").onclick = () => show(pictures.value[pictures.value.length - 1]);
  onPick("add-truth", {}, ([file]) => setTruth(file));
  byId("remove-truth").onclick = () => setTruth(undefined);
  byId("close").onclick = () => picture.value && close(picture.value);
  page.oninput = showPage;
  page.onchange = () => attempt("image", async () => picture.value && turnTo(picture.value, page.valueAsNumber));
  watch([picture, pictures], () => {
    const hadFocus = byId("thumbnails").contains(document.activeElement);
    const buttons = pictures.value.map(thumbnail);
    fill(byId("thumbnails"), ...buttons);
    byId("back").hidden = !buttons.length;
    if (hadFocus) buttons.find((button) => button.ariaPressed === "true")?.focus();
  });
  watch([picture, inputs], () => picture.value && showFacts(picture.value));
}

/** A file that cannot be read does not keep the others from opening. @param {File[]} files */
export function openFiles(files) {
  return attempt("image", async () => {
    const loads = await Promise.allSettled(files.map(load));
    for (const each of loads) if (each.status === "fulfilled") show(each.value);
    await new Promise(requestAnimationFrame); // a new picture clears the problems that are shown
    for (const each of loads) if (each.status === "rejected") throw each.reason;
  });
}

/** @param {File | undefined} file */
function setTruth(file) {
  if (picture.value) picture.value.truth = file;
  inputs.changed();
}

/** @param {Picture} each */
function thumbnail(each) {
  const properties = {
    title: each.upload.name,
    ariaPressed: String(each === picture.value),
    onclick: () => show(each),
  };
  return make("button", properties, make("img", { src: each.preview, alt: each.upload.name }));
}

/** @param {Picture} picture */
function showFacts({ upload, truth, page: number }) {
  byId("image-name").textContent = upload.name;
  byId("image-facts").textContent = facts(upload);
  byId("image-facts").title = upload.pixel_size_source ? `Pixel size from ${upload.pixel_size_source}` : "";
  byId("page-choice").hidden = upload.pages === 1;
  Object.assign(page, { max: upload.pages - 1, value: number });
  showPage();
  byId("add-truth").hidden = Boolean(truth);
  byId("truth").hidden = !truth;
  byId("truth-name").textContent = truth?.name ?? "";
}

function showPage() {
  byId("page-number").textContent = `${page.valueAsNumber + 1} of ${Number(page.max) + 1}`;
}

/** @param {Image} upload */
function facts({ width, height, depth, channels, pixel_size: size }) {
  const colour = { 1: "grey", 3: "colour" }[channels] ?? `× ${channels} channels`;
  const scale = size ? ` · ${figure(size.x)} ${unitSign(size.unit ?? "um")}/px` : "";
  return `${width} × ${height} · ${depth}-bit ${colour}${scale}`;
}
