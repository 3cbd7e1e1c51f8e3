/** One-channel PNGs as arrays. A canvas will not do: it drops the low byte of 16, and some browsers add noise to it. */

/** @typedef {{ width: number, height: number, values: Uint8Array | Uint16Array }} Raster */

const SIGNATURE = Uint8Array.of(137, 80, 78, 71, 13, 10, 26, 10);

/** What each of PNG's row filters predicts a byte to be.
 * @type {((left: number, up: number, corner: number) => number)[]} */
const PREDICTORS = [
  () => 0,
  (left) => left,
  (_, up) => up,
  (left, up) => (left + up) >> 1,
  (left, up, corner) => {
    const toLeft = Math.abs(up - corner);
    const toUp = Math.abs(left - corner);
    const toCorner = Math.abs(left + up - 2 * corner);
    if (toLeft <= toUp && toLeft <= toCorner) return left;
    return toUp <= toCorner ? up : corner;
  },
];

/** The grey values or palette indices of an 8- or 16-bit file. @param {Blob} png @returns {Promise<Raster>} */
export async function decode(png) {
  const file = new DataView(await png.arrayBuffer());
  const [width, height, step] = [file.getUint32(16), file.getUint32(20), file.getUint8(24) / 8];
  const packed = [];
  for (let at = SIGNATURE.length; at < file.byteLength; at += file.getUint32(at) + 12) {
    const type = new TextDecoder().decode(file.buffer.slice(at + 4, at + 8));
    if (type === "IDAT") packed.push(new Uint8Array(file.buffer, at + 8, file.getUint32(at)));
  }
  const bytes = unfiltered(await through(new DecompressionStream("deflate"), packed), width * step, height, step);
  if (step === 1) return { width, height, values: bytes };
  return { width, height, values: new Uint16Array(bytes.buffer).map((_, n) => (bytes[2 * n] << 8) | bytes[2 * n + 1]) };
}

/** An 8-bit grey file. @param {Raster} raster */
export async function encode({ width, height, values }) {
  const rows = new Uint8Array((width + 1) * height);
  for (let y = 0; y < height; y++) rows.set(values.subarray(y * width, (y + 1) * width), y * (width + 1) + 1);
  const header = Uint8Array.of(...bigEndian(width), ...bigEndian(height), 8, 0, 0, 0, 0);
  const packed = await through(new CompressionStream("deflate"), [rows]);
  return new Blob([SIGNATURE, chunk("IHDR", header), chunk("IDAT", packed), chunk("IEND", [])], { type: "image/png" });
}

/** @param {Uint8Array} rows @param {number} length @param {number} height @param {number} step Bytes in a pixel. */
function unfiltered(rows, length, height, step) {
  const bytes = new Uint8Array(length * height);
  let above = new Uint8Array(length);
  for (let y = 0; y < height; y++) {
    const start = y * (length + 1);
    const [row, predict] = [bytes.subarray(y * length, (y + 1) * length), PREDICTORS[rows[start]]];
    row.set(rows.subarray(start + 1, start + 1 + length));
    for (let x = 0; x < step; x++) row[x] += predict(0, above[x], 0);
    for (let x = step; x < length; x++) row[x] += predict(row[x - step], above[x], above[x - step]);
    above = row;
  }
  return bytes;
}

/** @param {GenericTransformStream} codec @param {BlobPart[]} pieces */
async function through(codec, pieces) {
  return new Uint8Array(await new Response(new Blob(pieces).stream().pipeThrough(codec)).arrayBuffer());
}

/** @param {string} type @param {Uint8Array | number[]} data */
function chunk(type, data) {
  const body = Uint8Array.from([...new TextEncoder().encode(type), ...data]);
  let crc = ~0;
  for (const byte of body) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return new Blob([bigEndian(data.length), body, bigEndian(~crc)]);
}

/** @param {number} value */
const bigEndian = (value) => Uint8Array.of(value >>> 24, value >>> 16, value >>> 8, value);
