/** Start each part of the studio. */

import { watch } from "./core/cells.js";
import { bindChoice, byId } from "./core/dom.js";
import { startExamples } from "./examples.js";
import { onDropOrPaste } from "./files.js";
import { chooseForBatch, startBatch } from "./modes/batch.js";
import { startBatchSheet } from "./modes/batch-sheet.js";
import { startClasses } from "./modes/classes.js";
import { startCut } from "./modes/cut.js";
import { startTeach } from "./modes/teach.js";
import { startExports } from "./panels/exports.js";
import { openFiles, startImagePanel } from "./panels/image.js";
import { startKey } from "./panels/key.js";
import { startModels } from "./panels/models.js";
import { attempt } from "./panels/problems.js";
import { startResults } from "./panels/results.js";
import { startSettings } from "./panels/settings.js";
import { startSegmenting } from "./segmenting.js";
import { startGestures } from "./stage/gestures.js";
import { startMarks } from "./stage/marks.js";
import { startOverlay } from "./stage/overlay.js";
import { startViewport } from "./stage/viewport.js";
import { mode, picture } from "./state.js";

/** An element with `data-modes` is shown in those modes alone. The focus is not left on one that has gone. */
function showMode() {
  const focused = document.activeElement;
  const isEmpty = document.body.classList.toggle("empty", !picture.value && mode.value !== "batch");
  for (const element of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-modes]"))) {
    element.hidden = !element.dataset.modes?.split(" ").includes(mode.value);
  }
  if (!focused?.checkVisibility()) byId(isEmpty ? "open" : mode.value === "batch" ? "batch-folder" : "stage").focus();
}

bindChoice("mode", mode);
watch([mode, picture], showMode);

await attempt("image", async () => {
  await startKey();
  await Promise.all([startSettings(), startModels()]);
  for (const start of [startViewport, startOverlay, startMarks, startGestures]) start();
  for (const start of [startCut, startClasses, startTeach, startBatch, startBatchSheet]) start();
  for (const start of [startImagePanel, startResults, startExports, startSegmenting]) start();
  onDropOrPaste((files, isFolder) => (isFolder || mode.value === "batch" ? chooseForBatch(files) : openFiles(files)));
  await startExamples();
});
