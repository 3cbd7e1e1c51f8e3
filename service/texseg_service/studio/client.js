/** Calls a texseg service from any page. It imports nothing; the types come from the service's OpenAPI document. */

/** @import { Batch, FieldError, FitJob, Image, SegmentJob } from "texseg-api" */
/** @typedef {Record<string, unknown>} Parts A multipart request: files, lists of files, text, and objects as JSON. */
/** @typedef {{ signal?: AbortSignal }} Options */

const LIVE = ["queued", "running"];

/** A refused request or a failed job. Test its `type`, and show its `message`. */
export class Problem extends Error {
  /** @param {{ type: string, detail: string, errors?: FieldError[] }} problem */
  constructor({ type, detail, errors = [] }) {
    super(detail);
    this.type = type;
    this.errors = errors;
  }
}

export class Texseg {
  /** @param {string} url @param {{ key?: string }} [options] */
  constructor(url, { key } = {}) {
    this.url = url.replace(/\/$/, "");
    this.key = key;
  }

  /** Store an image, to segment it many times. @param {Blob} image @returns {Promise<Image>} */
  upload(image) {
    return this.post("/images", { image });
  }

  /** @param {Parts} parts @param {Options} [options] @returns {Promise<SegmentJob>} */
  segment(parts, options) {
    return this.run("/segment", parts, options);
  }

  /** @param {Parts} parts @param {Options} [options] @returns {Promise<FitJob>} */
  fit(parts, options) {
    return this.run("/models", parts, options);
  }

  /** Make a job on any route, and give it once it has succeeded. Aborting cancels it.
   * @param {string} path @param {Parts} parts @param {Options} [options] */
  async run(path, parts, { signal } = {}) {
    let job = await this.post(path, parts, { signal });
    try {
      while (LIVE.includes(job.status)) job = await this.get(`/jobs/${job.id}`, { signal, wait: 30 });
    } catch (error) {
      if (signal?.aborted) await this.post(`/jobs/${job.id}/cancel`);
      throw error;
    }
    if (job.status !== "succeeded")
      throw new Problem(job.error ?? { type: "cancelled", detail: "the job was cancelled" });
    return job;
  }

  /** A batch about once a second, until it has ended.
   * @param {Batch} batch @param {Options} [options] @returns {AsyncGenerator<Batch>} */
  async *follow(batch, { signal } = {}) {
    yield batch;
    while (LIVE.includes(batch.status)) {
      batch = await this.get(`/batches/${batch.id}`, { signal, wait: 1 });
      yield batch;
    }
  }

  /** A file, such as one of `result.links`. An `<img>` cannot send a key, but it can show this.
   * @param {string} path @param {Options} [options] */
  async file(path, options) {
    return (await this.send(path, options)).blob();
  }

  /** @param {string} path @param {Options & { wait?: number }} [options] */
  async get(path, { signal, wait } = {}) {
    return (await this.send(path, { signal, headers: wait ? { Prefer: `wait=${wait}` } : {} })).json();
  }

  /** @param {string} path @param {Parts} [parts] @param {Options} [options] */
  async post(path, parts, { signal } = {}) {
    return (await this.send(path, { method: "POST", body: parts && formOf(parts), signal })).json();
  }

  /** `fetch`, with the key, that throws a `Problem` for any reply but a success.
   * @param {string} path @param {RequestInit} [init] */
  async send(path, init = {}) {
    const headers = new Headers(init.headers);
    if (this.key) headers.set("Authorization", `Bearer ${this.key}`);
    const reply = await fetch(this.url + path, { ...init, headers }).catch((error) => {
      if (init.signal?.aborted) throw error;
      const detail = `${this.url} does not answer; start it, and list any other site's page in TEXSEG_CORS_ORIGINS`;
      throw new Problem({ type: "unreachable", detail });
    });
    if (reply.ok) return reply;
    if (reply.headers.get("Content-Type")?.startsWith("application/problem+json"))
      throw new Problem(await reply.json());
    throw new Problem({ type: "about:blank", detail: `${this.url} answered with status ${reply.status}` });
  }
}

/** A request as it is sent. Parts that are null or undefined are left out. @param {Parts} parts */
export function formOf(parts) {
  const form = new FormData();
  for (const [name, value] of Object.entries(parts)) {
    const isFiles = Array.isArray(value) && value.every((item) => item instanceof Blob);
    for (const item of isFiles ? value : [value]) {
      if (item instanceof Blob || typeof item === "string") form.append(name, item);
      else if (item !== null && item !== undefined) form.append(name, JSON.stringify(item));
    }
  }
  return form;
}

/**
 * A function that calls `ask`, then `show` or `fail`. Each call aborts the one before it, whose answer is never shown.
 * @template Answer
 * @param {(signal: AbortSignal) => Promise<Answer>} ask
 * @param {(answer: Answer) => void} show
 * @param {(error: unknown) => void} fail
 */
export function latestOnly(ask, show, fail) {
  let latest = new AbortController();
  return async () => {
    latest.abort();
    latest = new AbortController();
    const { signal } = latest;
    try {
      const answer = await ask(signal);
      if (!signal.aborted) show(answer);
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
  };
}
