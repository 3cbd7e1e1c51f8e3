/** Keep the outcome up to date with the picture, its marks and the settings. */

/** @import { Lesson, Outcome, Spec } from "./state.js" */
import { latestOnly } from "../client.js";
import { watch } from "./core/cells.js";
import { byId } from "./core/dom.js";
import { decode } from "./core/png.js";
import { cutRequest } from "./modes/cut.js";
import { teachRequest } from "./modes/teach.js";
import { clearProblems, showProblem } from "./panels/problems.js";
import { currentAlgorithm, currentSpec } from "./panels/settings.js";
import { inputs, mode, outcome, picture, service } from "./state.js";

export function startSegmenting() {
  const update = latestOnly(segment, settle, (error) => {
    settle(null);
    showProblem(error, "result");
  });
  watch([mode, picture], () => {
    outcome.value = null;
  });
  watch([mode, picture, inputs], () => {
    clearProblems();
    byId("stage").ariaBusy = "true";
    update();
  });
}

/** @param {AbortSignal} signal @returns {Promise<Outcome | null>} */
async function segment(signal) {
  const [shown, { kind }] = [picture.value, currentAlgorithm()];
  if (!shown || mode.value === "batch") return null;
  const spec = { ...currentSpec(), ...(shown.upload.pages > 1 && { page: shown.page }) };
  const ask = { segment: () => ({ spec }), cut: cutRequest, teach: teachRequest }[mode.value];
  /** @type {{ spec: Spec, lesson?: Lesson } | null} */
  const asked = await ask(shown, spec, signal);
  if (!asked) return null;
  const parts = { truth: shown.truth, spec: asked.spec };

  const job = await service.segment({ image_id: shown.upload.id, ...parts }, { signal });
  if (!job.result) return null;
  return {
    request: { image: shown.file, ...parts },
    lesson: asked.lesson,
    kind,
    result: job.result,
    milliseconds: job.timings_ms?.compute ?? 0,
    labels: await decode(await service.file(`/jobs/${job.id}/labels.png`, { signal })),
  };
}

/** @param {Outcome | null} latest */
function settle(latest) {
  outcome.value = latest;
  byId("stage").ariaBusy = "false";
}
