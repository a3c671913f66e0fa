// A page's state lives in its address, so that any view can be linked to.
// These are classic scripts, since browsers refuse modules in a page that is opened from a file.
"use strict";
document.documentElement.classList.add("scripted");

/** Calls `draw` with the address's parameters, now and on every change. Returns the function that changes them. */
function followAddress(draw) {
  const current = () => new URLSearchParams(location.search);
  addEventListener("popstate", () => draw(current()));
  draw(current());
  return (changes, { asNewStep = true } = {}) => {
    const address = new URL(location.href);
    for (const [name, value] of Object.entries(changes)) {
      if (value) address.searchParams.set(name, value);
      else address.searchParams.delete(name);
    }
    history[asNewStep ? "pushState" : "replaceState"](null, "", address);
    draw(current());
  };
}

/** Chooses the option that has this value, or else the first. */
function choose(select, value) {
  select.selectedIndex = Math.max(0, [...select.options].findIndex((option) => option.value === value));
  return select.value;
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}
