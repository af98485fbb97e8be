"use strict";

const byId = (id) => document.getElementById(id);
const root = document.documentElement;
const search = byId("search");

root.classList.add("has-script");

byId("theme").addEventListener("click", () => {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
});

function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const isTaken = event.target === search || event.ctrlKey || event.metaKey || event.altKey;
    if (!isTaken && Object.hasOwn(actions, event.key)) {
      event.preventDefault();
      actions[event.key]();
    }
  });
}

onKeys({ "/": () => search.focus() });

const lowerTexts = new Map();

function matchesSearch(element) {
  if (!search.value) return true;
  if (!lowerTexts.has(element)) lowerTexts.set(element, element.textContent.toLowerCase());
  return lowerTexts.get(element).includes(search.value.toLowerCase());
}

function showCount(shown, total) {
  byId("matches").textContent = shown < total ? `${shown} of ${total}` : "";
}
