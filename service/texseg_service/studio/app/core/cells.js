/** Values that can be watched. */

/** @template Value */
export class Cell {
  #value;
  /** @type {Set<() => void>} */
  watchers = new Set();

  /** @param {Value} value */
  constructor(value) {
    this.#value = value;
  }

  get value() {
    return this.#value;
  }

  set value(value) {
    if (value === this.#value) return;
    this.#value = value;
    this.changed();
  }

  /** Say that the value was changed in place. */
  changed() {
    for (const watcher of this.watchers) watcher();
  }
}

/**
 * Call `react` soon, and after every change to the cells. Changes that come together cause one call.
 * @param {Pick<Cell<unknown>, "watchers">[]} cells
 * @param {() => unknown} react
 * @param {(call: () => void) => unknown} schedule
 */
export function watch(cells, react, schedule = queueMicrotask) {
  let isDue = false;
  const watcher = () => {
    if (isDue) return;
    isDue = true;
    schedule(() => {
      isDue = false;
      react();
    });
  };
  for (const cell of cells) cell.watchers.add(watcher);
  watcher();
}
