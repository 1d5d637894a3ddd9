// The page reads fine without this. It adds filters, links that open their target, and copy buttons.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const controls = all("[data-filter]");
const entries = all("[data-search]");
const searched = (entry) => [entry.dataset.search, ...all(".columns pre", entry).map((pre) => pre.textContent)].join(" ");
const texts = new Map(entries.map((entry) => [entry, searched(entry).toLowerCase()]));
const property = (control) => (control.type === "checkbox" ? "checked" : "value");
const chosen = () => Object.fromEntries(controls.map((control) => [control.name, control[property(control)]]));

function applyFilters() {
  const { search = "", sdk = false, ...choices } = chosen();
  const words = search.toLowerCase().split(/\s+/);
  for (const entry of entries) {
    // An entry can have other values where only what an SDK can send counts.
    const attribute = (name) => (sdk ? entry.getAttribute(`data-sdk-${name}`) : null) ?? entry.getAttribute(`data-${name}`);
    // Once a target is chosen, only its own values count.
    const values = (name) => attribute(`${name}-${choices.failing}`) ?? attribute(name);
    const isChosen = Object.entries(choices).every(([name, value]) => !value || values(name).split("|").includes(value));
    const isFound = words.every((word) => texts.get(entry).includes(word));
    entry.hidden = !isChosen || !isFound || (sdk && "unsendable" in entry.dataset);
  }
  for (const defect of all(".defect")) defect.hidden = all(".finding", defect).every((entry) => entry.hidden);
  for (const tally of all("[data-tally]")) {
    const counted = all(tally.dataset.tally, tally.closest("details") ?? document);
    const shown = counted.filter((element) => !element.hidden).length;
    tally.textContent = shown < counted.length ? `${shown} of ${counted.length}` : shown;
  }
  document.body.classList.toggle("sdk", sdk);
  for (const output of all("output")) {
    output.textContent = `${entries.filter((entry) => !entry.hidden).length} of ${entries.length} ${output.dataset.what}`;
  }
}

// The filters are kept in the history, so that Back and Reload bring back both them and the list.
function setFilters(values) {
  for (const control of controls) control[property(control)] = values[control.name] ?? "";
  history.replaceState(chosen(), "");
  applyFilters();
}

// No id has a character that a URL would escape, so the fragment needs no decoding.
function arrive(isReturn = history.state !== null) {
  const id = location.hash.slice(1);
  const target = document.getElementById(id);
  const notice = document.getElementById("no-such-id");
  setFilters(history.state ?? chosen());
  notice.hidden = !id || Boolean(target);
  notice.querySelector("code").textContent = id;
  if (!target) return id && scrollTo(0, 0);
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
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}
addEventListener("popstate", () => arrive()); // which a link within the page fires too
addEventListener("click", (event) => {
  if (event.target.closest("a")?.href === location.href) arrive(false);
});
arrive();
