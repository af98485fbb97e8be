
const timeline = byId("timeline");
const problemsOnly = byId("problems-only");
const entries = [...timeline.querySelectorAll(".entry")];
const leaves = entries.filter((entry) => !entry.matches("details.agent"));
const groups = [...timeline.querySelectorAll(".turn, .batch, details.agent")];

function filter() {
  const isOn = Boolean(search.value) || problemsOnly.checked;
  const kept = new Set();
  let shown = 0;
  for (const entry of leaves) {
    entry.hidden = (problemsOnly.checked && !entry.matches(".problem")) || !matchesSearch(entry);
    if (entry.hidden) continue;
    shown += 1;
    for (let up = entry.parentElement; up !== timeline && !kept.has(up); up = up.parentElement) {
      kept.add(up);
    }
  }
  for (const group of groups) {
    group.hidden = isOn && !kept.has(group);
    if (isOn && group.matches(".agent")) group.open = true;
  }
  timeline.classList.toggle("filtered", isOn);
  showCount(shown, leaves.length);
}

function focusOn(entry) {
  for (let up = entry.parentElement; (up = up.closest("details")); up = up.parentElement) {
    up.open = true;
  }
  const handle = entry.matches("details") ? entry.firstElementChild : entry;
  handle.focus({ preventScroll: true });
  handle.scrollIntoView({ block: "nearest" });
}

function step(direction, isWanted) {
  const current = entries.indexOf(document.activeElement.closest(".entry"));
  const first = current < 0 && direction < 0 ? entries.length - 1 : current + direction;
  for (let place = first; entries[place]; place += direction) {
    const entry = entries[place];
    if (!entry.hidden && isWanted(entry)) return focusOn(entry);
  }
}

function reveal(hash) {
  const entry = byId(hash.slice(1));
  if (!entry?.matches(".entry")) return;
  if (entry.hidden) {
    search.value = "";
    problemsOnly.checked = false;
    filter();
  }
  if (entry.matches("details")) entry.open = true;
  focusOn(entry);
}

const isUnfolded = (entry) => !entry.parentElement.closest("details:not([open])");
const isProblem = (entry) => entry.matches(".problem");

onKeys({
  j: () => step(1, isUnfolded),
  k: () => step(-1, isUnfolded),
  n: () => step(1, isProblem),
  p: () => step(-1, isProblem),
});
search.addEventListener("input", filter);
problemsOnly.addEventListener("change", filter);
byId("unfold").addEventListener("click", ({ target }) => {
  const open = target.ariaPressed !== "true";
  target.ariaPressed = open;
  for (const each of timeline.querySelectorAll("details")) each.open = open;
});
// A second click on a link changes no hash, and must still lead to its entry.
document.addEventListener("click", ({ target }) => {
  const hash = target.closest("a")?.getAttribute("href");
  if (hash === location.hash) setTimeout(reveal, 0, hash);
});
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("load", () => reveal(location.hash));
