/** Open and close images. Each is uploaded once, and shown through the service's preview, whatever its format. */

/** @import { Image } from "texseg-api" */
/** @import { Picture } from "./state.js" */
import { History } from "./core/history.js";
import { inputs, picture, pictures, service } from "./state.js";

const PREVIEW_SIDE = 4096;

/** @param {File} file @returns {Promise<Picture>} */
export async function load(file) {
  const upload = await service.upload(file);
  const marks = { cut: new History(), teach: new History() };
  return { file, upload, page: 0, preview: await preview(upload, 0), marks };
}

/** @param {Picture} loaded */
export function show(loaded) {
  if (!pictures.value.includes(loaded)) pictures.value = [...pictures.value, loaded];
  picture.value = loaded;
}

/** @param {Picture} closed */
export async function close(closed) {
  pictures.value = pictures.value.filter((each) => each !== closed);
  picture.value = pictures.value.at(-1) ?? null;
  URL.revokeObjectURL(closed.preview);
  await service.send(`/images/${closed.upload.id}`, { method: "DELETE" });
}

/** @param {Picture} stack @param {number} page */
export async function turnTo(stack, page) {
  stack.page = page;
  inputs.changed();
  const url = await preview(stack.upload, page);
  const isStillWanted = stack.page === page;
  URL.revokeObjectURL(isStillWanted ? stack.preview : url);
  if (isStillWanted) stack.preview = url;
  pictures.changed();
}

/** @param {Image} upload @param {number} page */
async function preview({ id }, page) {
  return URL.createObjectURL(await service.file(`/images/${id}/preview.png?size=${PREVIEW_SIDE}&page=${page}`));
}
