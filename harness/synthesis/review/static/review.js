import { ask, Saver } from "./saving.js";
import { OPEN, stateOf, Steps } from "./steps.js";
import { View } from "./view.js";

const PRELOADED_IMAGES = 6;
const ZOOM_SPANS_BOXES = 2.6;
const LEAST_ZOOM_PX = 48;
const LOUPE_POWER = 4;

const $ = id => document.getElementById(id);
const number = value => value.toLocaleString("en");
const { key, name, classes, images, rates } = await ask("state").catch(error => {
  $("trouble").textContent = error.message;
  throw error;
});
const steps = new Steps(images);
const saver = new Saver(key, newRates => {
  if (newRates) showRates(newRates);
  showStatus();
});
const undoing = [];
const pictures = new Map();
let step = null; // null once nothing is open
let lastRow = images.length - 1;
let [sketch, pointer, hideBoxes] = [null, null, false];

const shown = () => step ?? { row: lastRow, box: null };
const picture = () => pictures.get(lastRow);
// Nobody can judge a picture that is not there yet, and decisions must not pile up unsaved.
const canDecide = () => Boolean(picture()?.isReady) && !saver.failure;

function go(next) {
  step = next;
  lastRow = shown().row;
  if (images.length) preload();
  show();
}

function preload() {
  const rows = steps.comingRows(shown(), PRELOADED_IMAGES).add(Math.max(lastRow - 1, 0));
  for (const [row, one] of pictures) if (!rows.has(row) || one.isBroken) pictures.delete(row);
  for (const row of rows) {
    if (pictures.has(row)) continue;
    const one = { element: new Image() };
    pictures.set(row, one);
    one.element.src = `image?file=${encodeURIComponent(images[row].file)}`;
    one.element.decode().then(() => (one.isReady = true), () => (one.isBroken = true)).then(() => row === lastRow && show());
  }
}

function setBox(row, box, state) {
  const { boxes } = images[row];
  if (!boxes.includes(box)) boxes.push(box);
  else if (state === OPEN && stateOf(box) === "added") boxes.splice(boxes.indexOf(box), 1);
  box.state = state;
  saver.save({ type: "box", box });
}

function setSearched(row, searched) {
  images[row].searched = searched;
  saver.save({ type: "image", image: images[row].file, searched });
}

function change(set, before, after, word, state) {
  const from = shown();
  undoing.push({ from, takeBack: () => set(before) });
  set(after);
  say(word, state);
}

function decide(state) {
  if (!step || !canDecide()) return;
  const { row, box } = step;
  const set = value => (box ? setBox(row, box, value) : setSearched(row, value));
  if (!box && state === "rejected") return;
  if (!box) change(set, images[row].searched, true, "Image done");
  else if (stateOf(box) !== "added") change(set, stateOf(box), state, state === "approved" ? "Approved" : "Rejected", state);
  else if (state === "rejected") change(set, "added", OPEN, "Removed", state);
  go(steps.nextOpen(step));
}

function add(drawn) {
  if (!canDecide() || Math.min(drawn[2], drawn[3]) < 1) return;
  const row = lastRow;
  const box = { id: crypto.randomUUID(), image: images[row].file, category: classes[$("category").selectedIndex], box: drawn };
  change(value => setBox(row, box, value), OPEN, "added", `Added ${box.category}`, "added");
  show();
}

function undo() {
  if (!undoing.length || saver.failure) return;
  const { from, takeBack } = undoing.pop();
  takeBack();
  say("Undone");
  go(from);
}

function pick([x, y]) {
  const holds = ({ box: [left, top, width, height] }) => x >= left && x <= left + width && y >= top && y <= top + height;
  const area = ({ box }) => box[2] * box[3];
  const [box] = images[lastRow].boxes.filter(holds).sort((a, b) => area(a) - area(b));
  if (box) go({ row: lastRow, box });
}

function say(word, state = "") {
  $("last").textContent = word;
  $("last").dataset.state = state;
}

function show() {
  const { row, box } = shown();
  const image = images[row];
  const state = box && stateOf(box);
  const about = image ? [`Image ${number(row + 1)} of ${number(images.length)}`, image.file] : [];
  if (box) {
    about.splice(1, 0, `box ${image.boxes.indexOf(box) + 1} of ${image.boxes.length}`);
    if (box.annotators) about.push(`proposed by ${box.annotators.join(", ")}`);
  }
  const search = "Anything missed? Drag a box around it.";
  const question = box ? (state === OPEN ? `${box.category}?` : `${box.category}: ${state}`) : search;
  $("question").textContent = step ? question : "All reviewed. Stop the server, and freeze the set.";
  $("about").textContent = $("about").title = about.join(" · ");
  $("approve").lastElementChild.textContent = box ? "Approve" : "Nothing more";
  $("reject").lastElementChild.textContent = state === "added" ? "Remove" : "Reject";

  const { boxes, decided, searched, finished } = steps.tally();
  $("counts").textContent = `${number(decided)} of ${number(boxes)} boxes · ${number(finished)} of ${number(images.length)} images`;
  $("progress").value = images.length ? (decided + searched) / (boxes + images.length) : 1;
  document.body.dataset.step = !step ? "done" : !picture().isReady ? "loading" : box ? "box" : "search";
  showStatus();
  draw();
}

function showStatus() {
  const state = saver.failure ? "failed" : saver.waiting.length ? "saving" : "saved";
  $("saving").dataset.state = state;
  $("saving").textContent = { failed: "Not saved", saving: "Saving", saved: "Saved" }[state];
  const unsaved = saver.failure && `Not saved. ${saver.failure} Keep this page open: it keeps trying.`;
  const unseen = picture()?.isBroken && `${images[lastRow].file} cannot be loaded. Press ↓ to skip it.`;
  if ($("trouble").textContent !== (unsaved || unseen || "")) $("trouble").textContent = unsaved || unseen || "";
  $("approve").disabled = !step || !canDecide();
  $("reject").disabled = !step?.box || !canDecide();
  $("undo").disabled = !undoing.length || Boolean(saver.failure);
}

function showRates([header, ...rows]) {
  const line = (cells, isHeader) => {
    const element = document.createElement("tr");
    cells.forEach((text, column) => {
      element.appendChild(document.createElement(isHeader || !column ? "th" : "td")).textContent = text;
    });
    return element;
  };
  $("rates").tHead.replaceChildren(line(header, true));
  $("rates").tBodies[0].replaceChildren(...rows.map(cells => line(cells, false)));
}

function draw() {
  if (!picture()?.isReady) return [zoom, context].forEach(view => view.draw(null));
  const [image, { box }] = [images[lastRow], shown()];
  const around = (x, y, side) => [x - side / 2, y - side / 2, side];
  const whole = around(image.width / 2, image.height / 2, Math.max(image.width, image.height));
  const marks = image.boxes
    .filter(one => one !== box)
    .map(one => ({ box: one.box, look: stateOf(one) === OPEN ? "open" : stateOf(one) }));
  const own = [box && { box: box.box, look: "current" }, sketch && { box: sketch, look: "added" }].filter(Boolean);
  let [close, closeMarks] = [whole, own];
  if (pointer && (sketch || !box)) {
    [close, closeMarks] = [around(...pointer, whole[2] / LOUPE_POWER), [...marks, ...own]];
  } else if (box) {
    const [x, y, width, height] = box.box;
    close = around(x + width / 2, y + height / 2, Math.max(ZOOM_SPANS_BOXES * Math.max(width, height), LEAST_ZOOM_PX));
    closeMarks = [...marks.map(mark => ({ ...mark, faint: true })), ...own];
  }
  zoom.draw(image, picture().element, close, hideBoxes ? [] : closeMarks);
  context.draw(image, picture().element, whole, hideBoxes ? [] : [...marks, ...own]);
}

const drawing = { onClick: pick, onDrawn: add, onSketch: box => ((sketch = box), draw()) };
const zoom = new View($("zoom"), drawing);
const context = new View($("context"), { ...drawing, onHover: place => ((pointer = place), draw()) });

const move = by => images.length && go(steps.beside(shown(), by));
const turn = by => images[lastRow + by] && go(steps.of(lastRow + by)[0]);
const hide = value => ((hideBoxes = value), draw());
const DECIDING = { a: () => decide("approved"), r: () => decide("rejected"), z: undo };
const MOVING = {
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => turn(-1),
  arrowdown: () => turn(1),
  n: () => go(steps.nextOpen(step)),
  h: () => hide(true),
};
const BUTTONS = { approve: DECIDING.a, reject: DECIDING.r, undo, back: MOVING.arrowleft, forward: MOVING.arrowright };

// On a keyboard without Latin letters, the key in that place counts.
const keyOf = event => (/^\P{ASCII}$/u.test(event.key) ? event.code.replace("Key", "") : event.key).toLowerCase();

addEventListener("keydown", event => {
  const pressed = keyOf(event);
  const isBrowsers = event.altKey || ((event.ctrlKey || event.metaKey) && (pressed !== "z" || event.shiftKey));
  if (isBrowsers || (event.target === $("category") && pressed.startsWith("arrow"))) return;
  if (/^[1-9]$/.test(pressed) && pressed <= classes.length) $("category").selectedIndex = pressed - 1;
  else if (pressed in MOVING) MOVING[pressed]();
  else if (!(pressed in DECIDING)) return;
  else if (!event.repeat) DECIDING[pressed](); // a key held too long must not decide unseen boxes
  event.preventDefault();
});
addEventListener("keyup", event => keyOf(event) === "h" && hide(false));
addEventListener("blur", () => hide(false));
for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = action;
new ResizeObserver(draw).observe($("work"));

document.title = `Review ${name}`;
$("name").textContent = name;
$("category").append(...classes.map((one, index) => new Option(index < 9 ? `${one} (key ${index + 1})` : one)));
$("choice").hidden = classes.length < 2;
showRates(rates);
go(steps.nextOpen(null));
