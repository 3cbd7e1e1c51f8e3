/** A request as a command or a program, to be run in the folder that has its files. */

/** @import { Parts } from "../../client.js" */
import { formOf } from "../../client.js";
import { service } from "../state.js";

/** The key itself stays out of the clipboard. */
const KEY_VARIABLE = "TEXSEG_API_KEY";

/** @param {string} route @param {Parts} parts */
export function asCurl(route, parts) {
  const options = [...formOf(parts)].map(([name, value]) =>
    typeof value === "string"
      ? `--form-string ${forShell(`${name}=${value}`)}`
      : `-F ${forShell(`${name}=@${JSON.stringify(value.name)}`)}`,
  );
  if (service.key) options.unshift(`-H "Authorization: Bearer $${KEY_VARIABLE}"`);
  return [`curl ${forShell(service.url + route)}`, ...options].join(" \\\n  ");
}

/** @param {string} route @param {Parts} parts */
export function asPython(route, parts) {
  const lines = [...formOf(parts)].map(([name, value]) => {
    if (typeof value === "string") return `("${name}", (None, ${forPython(value)})),`;
    return `("${name}", (${forPython(value.name)}, Path(${forPython(value.name)}).read_bytes())),`;
  });
  const headers = service.key ? `, headers={"Authorization": "Bearer " + os.environ["${KEY_VARIABLE}"]}` : "";
  return `${service.key ? "import os\n" : ""}from pathlib import Path

import httpx

parts = [
    ${lines.join("\n    ")}
]
reply = httpx.post("${service.url}${route}", files=parts${headers}, timeout=None)
print(reply.text)
`;
}

/** @param {string} text */
const forShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** @param {string} text */
const forPython = (text) => (text.includes('"') && !/['\\\n]/.test(text) ? `'${text}'` : JSON.stringify(text));
