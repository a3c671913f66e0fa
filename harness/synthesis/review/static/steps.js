// A step is {row, box}: a box of the image in that row, or with no box, the search for missed ones that ends it.

export const OPEN = "model-labelled";
export const stateOf = box => box.state ?? OPEN;

export class Steps {
  constructor(images) {
    this.images = images;
  }

  of(row) {
    return [...this.images[row].boxes, null].map(box => ({ row, box }));
  }

  isOpen({ row, box }) {
    return box ? stateOf(box) === OPEN : !this.images[row].searched;
  }

  // The open steps after this one, and then those that were skipped before it.
  *openAfter(step) {
    const count = this.images.length;
    const own = step ? this.of(step.row) : [];
    const place = own.findIndex(one => one.box === step.box);
    yield* own.slice(place + 1).filter(one => this.isOpen(one));
    for (let ahead = 1; ahead <= count; ahead++) {
      yield* this.of(((step?.row ?? -1) + ahead) % count).filter(one => this.isOpen(one));
    }
  }

  nextOpen(step) {
    return this.openAfter(step).next().value ?? null;
  }

  // The rows that will be needed soonest.
  comingRows(step, most) {
    const rows = new Set([step.row]);
    for (const { row } of this.openAfter(step)) if (rows.add(row).size > most) break;
    return rows;
  }

  beside(step, by) {
    const own = this.of(step.row);
    const within = own[own.findIndex(one => one.box === step.box) + by];
    return within ?? (this.images[step.row + by] ? this.of(step.row + by).at(by > 0 ? 0 : -1) : step);
  }

  tally() {
    const tally = { boxes: 0, decided: 0, searched: 0, finished: 0 };
    for (const { boxes, searched } of this.images) {
      const decided = boxes.filter(box => stateOf(box) !== OPEN).length;
      tally.boxes += boxes.length;
      tally.decided += decided;
      tally.searched += searched;
      tally.finished += searched && decided === boxes.length;
    }
    return tally;
  }
}
