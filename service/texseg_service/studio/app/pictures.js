/** Open and close images. Each is uploaded once, and shown through the service's preview, whatever its format. */

/** @import { Image } from "texseg-api" */
/** @import { Picture } from "./state.js" */
import { History } from "./core/history.js";
import { discard, inputs, picture, pictures, service } from "./state.js";

const PREVIEW_SIDE = 4096;

/** @param {File} file @returns {Promise<Picture>} */
export async function load(file) {
  const upload = await service.upload(file);
  const marks = { cut: new History(), teach: new History() };
  return { file, upload, page: 0, preview: await preview(upload, 0), marks };
}

/** An example gives way to any other picture, so that its strokes join no one's lesson. @param {Picture} loaded */
export function show(loaded) {
  for (const each of pictures.value) if (each.isExample && each !== loaded) close(each);
  if (!pictures.value.includes(loaded)) pictures.value = [...pictures.value, loaded];
  picture.value = loaded;
}

/** @param {Picture} closed */
export function close(closed) {
  pictures.value = pictures.value.filter((each) => each !== closed);
  picture.value = pictures.value.at(-1) ?? null;
  closed.onClose?.();
  URL.revokeObjectURL(closed.preview);
  discard(`/images/${closed.upload.id}`);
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
