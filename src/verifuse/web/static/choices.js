// A card's keys, and the search among many labels.

addEventListener("keydown", (event) => {
  if (event.key === "Escape") find("h1").focus();
  if (event.target.matches("input, select") || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = find(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!control) return;
  event.preventDefault();
  control.click();
});

const labelsOf = (search) => [...search.closest(".choices").querySelectorAll("button[data-call]")];
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").trim().toLowerCase();

addEventListener("input", ({ target }) => {
  if (!target.matches(".label-search input")) return;
  const words = plain(target.value).split(/\s+/);
  const labels = labelsOf(target);
  for (const label of labels) label.hidden = !words.every((word) => plain(label.textContent).includes(word));
  find(".label-search + .note").hidden = labels.some((label) => !label.hidden);
});

// Enter picks a label only where the search leaves no doubt. What was typed is never stored.
addEventListener("submit", (event) => {
  if (!event.target.matches(".label-search")) return;
  event.preventDefault();
  const typed = find("input", event.target).value;
  const left = labelsOf(event.target).filter((label) => !label.hidden);
  const exact = left.filter((label) => plain(label.textContent) === plain(typed));
  const meant = exact.length ? exact : left;
  if (meant.length === 1) meant[0].click();
  else meant[0]?.focus();
});
