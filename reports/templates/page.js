// The page reads fine without this. It adds filters, links that open their target, and copy buttons.
const all = (selector) => [...document.querySelectorAll(selector)];
const filters = document.querySelector(".filters");

function applyFilters() {
  const words = filters.querySelector("[type=search]").value.toLowerCase().split(/\s+/);
  const choices = [...filters.querySelectorAll("select")].filter((select) => select.value);
  const entries = all("[data-severity]");
  for (const entry of entries) {
    const text = entry.textContent.toLowerCase();
    const chosen = choices.every((select) => entry.dataset[select.name].split("|").includes(select.value));
    entry.hidden = !(chosen && words.every((word) => text.includes(word)));
  }
  filters.querySelector("output").textContent = `${entries.filter((entry) => !entry.hidden).length} of ${entries.length}`;
}

function openTarget() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (!target) return;
  for (let node = target; node; node = node.parentElement) {
    node.hidden = false;
    if (node.tagName === "DETAILS") node.open = true;
  }
  target.scrollIntoView();
}

if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", applyFilters);
  applyFilters();
}
for (const button of all(".command button")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(button.previousElementSibling);
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
  });
}
addEventListener("hashchange", openTarget);
openTarget();
