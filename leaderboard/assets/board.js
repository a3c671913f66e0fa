// Sorts, filters and re-ranks a board. Every number was worked out when the site was built, and is only moved here.
"use strict";
const OVERALL = "overall";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const field = (name) => document.querySelector(`.controls [name=${name}]`);
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const tray = document.getElementById("tray");

const heatRows = new Map(all(".slices tr[data-entry]").map((row) => [row.dataset.entry, row]));
const divisions = all(".division").map((card) => ({
  card,
  headings: all("thead tr > *", card),
  rows: all("tbody tr", card),
  shown: JSON.parse(card.querySelector("script").textContent),
}));
const rows = new Map(divisions.flatMap((division) => division.rows).map((row) => [row.dataset.entry, row]));
let picked = [];

function draw(parameters) {
  const by = choose(field("by"), parameters.get("by"));
  const wanted = choose(field("division"), parameters.get("division"));
  const status = choose(field("status"), parameters.get("status"));
  const query = parameters.get("q") ?? "";
  if (field("q").value !== query) field("q").value = query;
  const words = folded(query).split(/\s+/);

  for (const division of divisions) {
    for (const row of division.rows) {
      const text = folded(row.dataset.words);
      const passes = row.dataset.status.includes(status) && words.every((word) => text.includes(word));
      row.hidden = !passes || (wanted !== "" && wanted !== division.card.dataset.division);
      heatRows.get(row.dataset.entry).hidden = row.hidden;
    }
    const heatBody = heatRows.get(division.rows[0].dataset.entry).parentElement;
    division.card.hidden = heatBody.hidden = division.rows.every((row) => row.hidden);
    showScores(division, by);
    sort(division, parameters.get("sort"), parameters.get("order"));
  }
  for (const heading of all("[data-by]")) setAttributes(heading, { "aria-current": heading.dataset.by === by || null });
  const visible = [...rows.values()].filter((row) => !row.hidden).length;
  document.getElementById("reranked").hidden = by === OVERALL || visible === 0;
  document.getElementById("nothing").hidden = visible > 0;
  document.getElementById("slices").hidden = visible === 0;
  document.getElementById("count").textContent = `${visible} of ${rows.size} models shown`;
  showPicked([...new Set([parameters.get("a"), parameters.get("b")])].filter((entry) => rows.has(entry)));
}

function showScores({ card, rows, shown }, by) {
  card.querySelector(".measure").textContent = field("by").selectedOptions[0].dataset.heading;
  all(".ticks span", card).forEach((tick, at) => (tick.textContent = shown[by].ticks[at]));
  for (const row of rows) {
    const [value, score, interval, rank, range, marks] = shown[by].rows[row.dataset.entry];
    const texts = { ".score b": score, ".score small": interval, ".rank b": rank, ".rank small": range };
    for (const [selector, text] of Object.entries(texts)) row.querySelector(selector).textContent = text;
    row.querySelector(".score").dataset.value = value ?? "";
    const [x = 0, low = 0, high = 0] = marks;
    row.querySelector("svg").classList.toggle("blank", value === null);
    setAttributes(row.querySelector(".reach"), { x1: low, x2: high });
    setAttributes(row.querySelector(".tick"), { x1: x, x2: x });
  }
}

/** Rows without a value come last in either order. */
function sort({ card, headings, rows }, key, order) {
  const named = (name) => headings.find((one) => one.dataset.sort === name);
  const heading = named(key) ?? named("score");
  const direction = ["ascending", "descending"].includes(order) ? order : firstOrder(heading);
  for (const one of headings) setAttributes(one, { "aria-sort": one === heading ? direction : null });
  const valueOf = (row) => row.cells[heading.cellIndex].dataset.value;
  const compare = heading.dataset.sort === "name" ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  const sign = direction === "ascending" ? 1 : -1;
  const sorted = [...rows].sort((a, b) => !valueOf(a) - !valueOf(b) || sign * compare(valueOf(a), valueOf(b)));
  const body = card.querySelector("tbody");
  if (sorted.every((row, at) => row === body.rows[at])) return; // moving a row would take the focus from it
  body.append(...sorted);
  const heated = sorted.map((row) => heatRows.get(row.dataset.entry));
  heated[0].parentElement.append(...heated);
}

function firstOrder(heading) {
  return heading.dataset.first ?? "descending";
}

function showPicked(entries) {
  picked = entries;
  for (const [entry, row] of rows) row.querySelector("input").checked = picked.includes(entry);
  const [a, b] = picked.map((entry) => rows.get(entry).querySelector("a").textContent);
  tray.hidden = !a;
  tray.querySelector("span").textContent = b ? `“${a}” and “${b}”` : `Choose a second model to compare with “${a}”`;
  const link = tray.querySelector("a");
  link.hidden = !b;
  link.href = `${tray.dataset.page}?${new URLSearchParams({ a: picked[0], b: picked[1] })}`;
}

function makeButton(heading, act) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", act);
  heading.append(button);
}

function start() {
  const change = followAddress(draw);
  const rankBy = (key) => change({ by: key === OVERALL ? null : key, sort: null, order: null });
  const pick = ([a, b]) => change({ a, b }, { asNewStep: false });
  field("q").addEventListener("input", ({ target }) => change({ q: target.value }, { asNewStep: false }));
  field("by").addEventListener("change", ({ target }) => rankBy(target.value));
  for (const name of ["division", "status"]) {
    field(name).addEventListener("change", ({ target }) => change({ [name]: target.value }));
  }
  for (const heading of all("[data-by]")) makeButton(heading, () => rankBy(heading.dataset.by));
  for (const heading of all("[data-sort]")) {
    makeButton(heading, () => {
      const reversed = { ascending: "descending", descending: "ascending" }[heading.getAttribute("aria-sort")];
      change({ sort: heading.dataset.sort, order: reversed ?? firstOrder(heading) });
    });
  }
  for (const [entry, row] of rows) {
    row.querySelector("input").addEventListener("change", ({ target }) => {
      pick(target.checked ? [...picked, entry].slice(-2) : picked.filter((one) => one !== entry));
    });
  }
  tray.querySelector("button").addEventListener("click", () => pick([]));
}

if (rows.size) start();
