/** A list with undo and redo. @template Item */
export class History {
  /** @type {Item[][]} */
  #versions = [[]];
  #now = 0;

  get items() {
    return this.#versions[this.#now];
  }

  set items(items) {
    this.#versions.splice(++this.#now, Infinity, items);
  }

  get canUndo() {
    return this.#now > 0;
  }

  get canRedo() {
    return this.#now < this.#versions.length - 1;
  }

  undo() {
    if (this.canUndo) this.#now--;
  }

  redo() {
    if (this.canRedo) this.#now++;
  }
}
