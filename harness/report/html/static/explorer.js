// Opens the slice that the address names. Everything shown was escaped when the page was written, and is only copied.
const dialog = document.querySelector("dialog");
const body = document.getElementById("slice");
const panels = new Map([...document.querySelectorAll("template[data-link]")].map((one) => [one.dataset.link, one]));
const cards = new Map(
  [document, document.getElementById("pool").content]
    .flatMap((root) => [...root.querySelectorAll("[data-example]")])
    .map((card) => [card.dataset.example, card]),
);

function follow() {
  const panel = panels.get(location.hash);
  if (!panel) return dialog.close();
  document.getElementById("slice-name").textContent = panel.dataset.name;
  body.replaceChildren(panel.content.cloneNode(true));
  body.querySelector(".examples").prepend(document.getElementById("legend").content.cloneNode(true));
  for (const gallery of body.querySelectorAll("[data-examples]")) {
    const numbers = gallery.dataset.examples.split(" ").filter((number) => cards.has(number));
    gallery.append(...numbers.map((number) => cards.get(number).cloneNode(true)));
    if (!numbers.length) gallery.textContent = "None of these fits in the report's size limit.";
  }
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

dialog.addEventListener("close", () => {
  if (!dialog.open && panels.has(location.hash)) history.replaceState(null, "", location.href.split("#")[0]);
});
dialog.addEventListener("click", (event) => {
  if (event.target === dialog) dialog.close();
});
addEventListener("hashchange", follow);
follow();
