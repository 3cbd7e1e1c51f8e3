/** Files that are dropped, pasted or picked. */

import { byId } from "./core/dom.js";

const IMAGE_NAME = /(^|\/)[^./][^/]*\.(png|jpe?g|jfif|tiff?|btf|webp|bmp|gif|p[bgpn]m|npy|hei[cf]|avif)$/i;

/** Make a button open a file dialog.
 * @param {string} id @param {{ multiple?: boolean, webkitdirectory?: boolean }} options
 * @param {(files: File[]) => unknown} take */
export function onPick(id, options, take) {
  const input = Object.assign(document.createElement("input"), { type: "file" }, options);
  byId(id).onclick = () => input.click();
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    take(options.webkitdirectory ? files.map((file) => renamed(file, file.webkitRelativePath)).filter(isImage) : files);
  };
}

/** @param {(files: File[], isFolder: boolean) => unknown} take */
export function onDropOrPaste(take) {
  const highlight = (/** @type {boolean} */ isOn) => document.body.classList.toggle("dropping", isOn);
  addEventListener("dragover", (event) => {
    if (highlight(Boolean(event.dataTransfer?.types.includes("Files")))) event.preventDefault();
  });
  addEventListener("dragleave", (event) => event.relatedTarget || highlight(false));
  addEventListener("drop", async (event) => {
    highlight(false);
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    const entries = [...event.dataTransfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
    if (entries.some((entry) => entry.isDirectory)) take((await filesIn(entries)).filter(isImage), true);
    else take([...event.dataTransfer.files], false);
  });
  addEventListener(
    "paste",
    ({ clipboardData }) => clipboardData?.files.length && take([...clipboardData.files], false),
  );
}

/** @param {FileSystemEntry[]} entries @returns {Promise<File[]>} */
async function filesIn(entries) {
  const found = entries.map(async (entry) => {
    if (entry.isDirectory) return filesIn(await listed(/** @type {FileSystemDirectoryEntry} */ (entry).createReader()));
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    return [renamed(file, entry.fullPath.slice(1))];
  });
  return (await Promise.all(found)).flat();
}

/** A reader gives a hundred entries at a time.
 * @param {FileSystemDirectoryReader} reader @returns {Promise<FileSystemEntry[]>} */
async function listed(reader) {
  /** @type {FileSystemEntry[]} */
  const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  return some.length ? [...some, ...(await listed(reader))] : [];
}

/** @param {File} file @param {string} path */
const renamed = (file, path) => new File([file], path);

/** @param {File} file */
const isImage = (file) => IMAGE_NAME.test(file.name);
