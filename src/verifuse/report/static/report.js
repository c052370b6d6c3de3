// Makes each long list of the report searchable, and shows it a few items at a time.

const FIRST_ITEMS = 10;
const MORE_ITEMS = 100;

const element = (name, properties) => Object.assign(document.createElement(name), properties);

// All the words that an item shows, closed parts included.
function textOf(item) {
  const nodes = document.createTreeWalker(item, NodeFilter.SHOW_TEXT);
  const parts = [];
  while (nodes.nextNode()) parts.push(nodes.currentNode.data);
  return parts.join(" ").toLowerCase();
}

function makeSearchable(listing) {
  const items = [...listing.querySelector("[data-items]").children];
  if (items.length <= FIRST_ITEMS) return;
  const texts = items.map(textOf);
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search", oninput: () => show(FIRST_ITEMS) });
  const status = element("span", { role: "status" });
  const more = element("button", { className: "quiet", textContent: "Show more" });

  function show(limit) {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = items.filter((_, index) => words.every((word) => texts[index].includes(word)));
    const shown = new Set(found.slice(0, limit));
    for (const item of items) item.hidden = !shown.has(item);
    status.textContent = `${shown.size} of ${found.length} ${listing.dataset.noun}`;
    more.hidden = found.length <= limit;
    more.onclick = () => show(limit + MORE_ITEMS);
  }

  const footer = element("p", { className: "note" });
  footer.append(status, more);
  listing.prepend(search);
  listing.append(footer);
  show(FIRST_ITEMS);
}

document.querySelectorAll(".listing").forEach(makeSearchable);
