// Fills the comparison of the two entries that the address names.
"use strict";
const selects = ["a", "b"].map((side) => document.querySelector(`select[name=${side}]`));
const comparison = document.getElementById("comparison");
const caution = document.getElementById("caution");
const loading = new Map();
const received = new Map();
let latestDrawing = 0;

/** Each entry's script calls this. */
function receiveResamples(entry, scores) {
  received.set(entry, scores);
}

function load({ value: entry, dataset }) {
  if (!loading.has(entry)) {
    const script = Object.assign(document.createElement("script"), { src: dataset.script });
    loading.set(entry, new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror }))));
  }
  return loading.get(entry).then(() => received.get(entry));
}

function points(value, signed = false) {
  if (value === undefined) return "–";
  const isTie = Math.abs(400 * value) % 2 === 1; // it goes to the even digit, as on the pages that Python wrote
  const rounded = isTie ? Math.round(500 * value) / 5 : Number((100 * value).toFixed(1));
  return `${rounded < 0 ? "−" : signed && rounded > 0 ? "+" : ""}${Math.abs(rounded).toFixed(1)}`;
}

const span = (interval) => (interval ? interval.map((end) => points(end, true)).join(" to ") : "too few");
const signOf = (difference) => (difference?.interval ? (difference.interval[0] > 0) - (difference.interval[1] < 0) : 0);

async function draw(parameters) {
  const entries = [...selects[0].options].map((option) => option.value);
  const [a, b] = ["a", "b"].map((side) => parameters.get(side));
  const known = (entry, other) => (entries.includes(entry) ? entry : entries.find((one) => one !== other));
  choose(selects[1], known(b, choose(selects[0], known(a, b))));
  const options = selects.map((select) => select.selectedOptions[0]);
  const drawing = ++latestDrawing;
  const scores = await Promise.all(options.map(load)).catch(() => null);
  if (drawing !== latestDrawing) return;
  const unknown = [a, b].some((entry) => entry && !entries.includes(entry));
  caution.textContent = scores ? cautionFor(options, unknown) : "An entry's scores could not be loaded. Reload the page.";
  caution.hidden = !caution.textContent;
  comparison.hidden = !scores || options[0].value === options[1].value;
  if (!comparison.hidden) show(options, scores);
}

function cautionFor([a, b], unknown) {
  if (unknown) return "The address names an entry that is not on this board, so another is shown.";
  if (a.value === b.value) return "Choose two different models.";
  if ("flagged" in a.dataset || "flagged" in b.dataset) return "One of these is flagged as a possible copy, and is not ranked.";
  const [ofA, ofB] = [a, b].map((option) => option.parentElement.label.toLowerCase());
  return ofA === ofB ? "" : `These two are ranked apart. A: ${ofA}. B: ${ofB}.`;
}

function show(options, [a, b]) {
  const rows = [...comparison.querySelectorAll("tr[data-key]")].map((element) => {
    const { key } = element.dataset;
    return { element, key, difference: a[key] && b[key] && pairedDifference(a[key], b[key], comparison.dataset.alpha) };
  });
  const ends = rows.flatMap(({ difference }) => (difference ? (difference.interval ?? [difference.delta]) : []));
  const reach = [1, 2, 3, 5, 10, 15, 20, 30, 50, 100, 200].find((most) => ends.every((end) => 100 * Math.abs(end) <= most));
  for (const { children } of comparison.querySelectorAll(".ticks")) {
    [children[0].textContent, children[2].textContent] = [`−${reach}`, `+${reach}`];
  }
  for (const row of rows) showRow(row, a[row.key], b[row.key], reach);

  const overall = rows.find(({ key }) => key === "overall").difference;
  comparison.querySelector("#difference b").textContent = points(overall.delta, true);
  comparison.querySelector("#difference small").textContent = `interval ${span(overall.interval)}`;
  options.forEach((option, at) => {
    const figure = document.getElementById(`side-${"ab"[at]}`);
    figure.querySelector("b").textContent = points([a, b][at].overall.value);
    Object.assign(figure.querySelector("a"), { textContent: option.textContent, href: option.dataset.page });
  });
  const signs = rows.filter(({ key }) => key.includes("=")).map(({ difference }) => signOf(difference));
  document.getElementById("verdict").textContent = verdict(options.map((one) => `“${one.textContent}”`), signOf(overall), signs);
}

function showRow({ element, difference }, a, b, reach) {
  const [, ofA, ofB, marks, delta, ends] = element.cells;
  [ofA.textContent, ofB.textContent] = [points(a?.value), points(b?.value)];
  [delta.textContent, ends.textContent] = [points(difference?.delta, true), difference ? span(difference.interval) : ""];
  element.className = { "-1": "bad clear", 0: "faint", 1: "plain clear" }[signOf(difference)];
  marks.querySelector("svg").classList.toggle("blank", !difference);
  if (!difference) return;
  const place = (value) => `${50 + (50 * 100 * value) / reach}%`;
  const [x1, x2] = (difference.interval ?? [difference.delta, difference.delta]).map(place);
  setAttributes(marks.querySelector(".range"), { x1, x2 });
  setAttributes(marks.querySelector(".point"), { cx: place(difference.delta) });
}

function verdict([a, b], sign, signs) {
  const overall = sign ? `${sign > 0 ? b : a} is clearly better overall.` : `${a} and ${b} cannot be told apart overall.`;
  const count = (wanted) => signs.filter((one) => one === wanted).length;
  return `${overall} Of ${signs.length} slices, B is ahead on ${count(1)} and A on ${count(-1)}, and ${count(0)} ${count(0) === 1 ? "is" : "are"} unclear.`;
}

const change = followAddress(draw);
for (const select of selects) select.addEventListener("change", () => change({ a: selects[0].value, b: selects[1].value }));
document.getElementById("swap").addEventListener("click", () => change({ a: selects[1].value, b: selects[0].value }));
