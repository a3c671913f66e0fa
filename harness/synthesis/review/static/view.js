// A square canvas that shows part of an image with its boxes, and on which a box can be drawn.

const LEAST_DRAG_PX = 4;
const style = getComputedStyle(document.documentElement);
const DASHED = ["open", "rejected"];

export class View {
  #start = null;

  // Each listener gets places in the image's pixels.
  constructor(canvas, { onHover, onClick, onSketch, onDrawn }) {
    this.canvas = canvas;
    const isDrag = event => Math.hypot(event.clientX - this.#start.x, event.clientY - this.#start.y) >= LEAST_DRAG_PX;
    canvas.onpointerdown = event => {
      if (event.button !== 0 || !this.image) return;
      canvas.setPointerCapture(event.pointerId);
      this.#start = { x: event.clientX, y: event.clientY, place: this.#place(event) };
    };
    canvas.onpointermove = event => {
      if (!this.image) return;
      onHover?.(this.#place(event));
      if (this.#start && isDrag(event)) onSketch(this.#dragged(event));
    };
    canvas.onpointerup = event => {
      if (this.#start && isDrag(event)) onDrawn(this.#dragged(event));
      else if (this.#start) onClick(this.#start.place);
    };
    canvas.onlostpointercapture = () => {
      this.#start = null;
      onSketch(null);
    };
    canvas.onpointerleave = () => onHover?.(null);
  }

  // `square` is [x, y, side] of the part to show, and each mark a box with its look.
  draw(image, picture, square, marks) {
    if (image !== this.image) this.#start = null;
    Object.assign(this, { image, square });
    const size = (this.canvas.width = this.canvas.height = Math.round(this.canvas.clientWidth * devicePixelRatio));
    if (!image) return;
    const [left, top, side] = square;
    const pen = this.canvas.getContext("2d");
    const onCanvas = ([x, y, width, height]) => [x - left, y - top, width, height].map(value => (value * size) / side);
    pen.imageSmoothingQuality = "high";
    pen.drawImage(picture, ...onCanvas([0, 0, image.width, image.height]));
    for (const { box, look, faint } of marks) {
      const width = (look === "current" ? 3 : 2) * devicePixelRatio;
      const [x, y, w, h] = onCanvas(box);
      pen.globalAlpha = faint ? 0.55 : 1;
      pen.setLineDash(DASHED.includes(look) ? [4 * width, 3 * width] : []);
      // Outside the box, so as to cover nothing of a small object, and on black, so as to show on snow.
      for (const [colour, thickness] of [["#000a", width + 2], [style.getPropertyValue(`--${look}`), width]]) {
        Object.assign(pen, { strokeStyle: colour, lineWidth: thickness });
        pen.strokeRect(x - width / 2, y - width / 2, w + width, h + width);
      }
    }
  }

  #place(event) {
    const frame = this.canvas.getBoundingClientRect();
    const [left, top, side] = this.square;
    const within = (value, most) => Math.min(Math.max(value, 0), most);
    return [
      within(left + ((event.clientX - frame.left) / frame.width) * side, this.image.width),
      within(top + ((event.clientY - frame.top) / frame.height) * side, this.image.height),
    ];
  }

  #dragged(event) {
    const [[x0, y0], [x1, y1]] = [this.#start.place, this.#place(event)];
    const box = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
    return box.map(value => Math.round(value * 100) / 100);
  }
}
