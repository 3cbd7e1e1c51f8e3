/** A typed caller. `npm run check` compiles it against the types that openapi-typescript makes of openapi.json. */

import createClient from "openapi-fetch";
import type { GraphcutSpec, JobRequest, Problem, paths, SegmentJob } from "texseg-api";

const api = createClient<paths>({ baseUrl: "http://localhost:8000" });

export async function upload(image: Blob): Promise<string> {
  const form = new FormData();
  form.set("image", image);
  // openapi-typescript calls a file a string, so the form is sent in place of the typed body.
  const { data, error } = await api.POST("/images", { body: { image: "" }, bodySerializer: () => form });
  return data?.id ?? refuse(error);
}

export async function cutOut(imageId: string, points: GraphcutSpec["points"], signal: AbortSignal): Promise<Blob> {
  const job = await segment({ image_id: imageId, spec: { algorithm: "graphcut", points } }, signal);
  const { data, error } = await api.GET("/jobs/{job_id}/{file}", {
    params: { path: { job_id: job.id, file: "cutout.png" } },
    parseAs: "blob",
    signal,
  });
  return data ?? refuse(error);
}

export async function segment(body: JobRequest, signal?: AbortSignal) {
  const { data, error } = await api.POST("/jobs", { body, params: { header: { Prefer: "wait=600" } }, signal });
  return typeof data === "object" ? data : refuse(error); // with `Accept: image/png` it would be the label map
}

/** `algorithm` tells which fields a spec has. */
export function describe({ spec, result }: SegmentJob): string {
  const method = spec.algorithm === "gabor" ? `gabor with ${spec.clustering}` : spec.algorithm;
  return `${method}: ${result?.classes.map(({ name, fraction }) => `${name} ${fraction.toFixed(2)}`).join(", ")}`;
}

function refuse(problem: Problem | undefined): never {
  throw new Error(problem?.type === "image-not-found" ? "upload the image again" : problem?.detail);
}

// @ts-expect-error: only graphcut takes clicks
export const misplaced: JobRequest["spec"] = { algorithm: "gabor", points: [] };
