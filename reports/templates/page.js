// The page reads fine without this. It adds filters, links that open their target, and copy buttons.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const controls = all("[data-filter]");
const entries = all("[data-search]");
const property = (control) => (control.type === "checkbox" ? "checked" : "value");
const chosen = () => Object.fromEntries(controls.map((control) => [control.name, control[property(control)]]));

function applyFilters() {
  const { search = "", sdk = false, ...choices } = chosen();
  const words = search.toLowerCase().split(/\s+/);
  for (const entry of entries) {
    // An entry can have other values where only what an SDK can send counts.
    const values = (name) => (sdk ? entry.getAttribute(`data-sdk-${name}`) : null) ?? entry.dataset[name];
    const isChosen = Object.entries(choices).every(([name, value]) => !value || values(name).split("|").includes(value));
    const isFound = words.every((word) => entry.dataset.search.toLowerCase().includes(word));
    entry.hidden = !isChosen || !isFound || (sdk && "unsendable" in entry.dataset);
  }
  for (const task of all(".task")) task.hidden = all("[data-search]", task).every((entry) => entry.hidden);
  document.body.classList.toggle("sdk", sdk);
  for (const output of all("output")) {
    output.textContent = `${entries.filter((entry) => !entry.hidden).length} of ${entries.length}`;
  }
}

// The filters are kept in the history, so that Back and Reload bring back both them and the list.
function setFilters(values) {
  for (const control of controls) control[property(control)] = values[control.name] ?? "";
  history.replaceState(chosen(), "");
  applyFilters();
}

function arrive() {
  const isReturn = history.state !== null;
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  setFilters(history.state ?? chosen());
  if (!target) return;
  for (let node = target; node; node = node.parentElement) {
    if (node.tagName === "DETAILS") node.open = true;
  }
  if (isReturn) return;
  if (!target.offsetParent) setFilters({});
  target.scrollIntoView();
}

for (const element of all("[data-scripted]")) element.hidden = false;
for (const control of controls) control.addEventListener("input", () => setFilters(chosen()));
document.getElementById("clear")?.addEventListener("click", () => setFilters({}));
for (const button of all(".command button")) {
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(button.previousElementSibling);
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
  });
}
addEventListener("popstate", arrive); // which a link within the page fires too
arrive();
