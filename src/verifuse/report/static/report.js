// Draws the report's tables from the JSON beside them, a few rows at a time.

const FIRST_ROWS = 10;
const MORE_ROWS = 100;
const NOTABLE_DISCOUNT = 0.05;

const rowsOf = (holder) => JSON.parse(holder.querySelector("script").textContent);

function searchable(holder, items, { text, draw, total, noun }) {
  const view = el("div");
  const status = el("span", { role: "status" });
  const more = el("button", { className: "quiet", onclick: () => show(limit + MORE_ROWS) }, "Show more");
  const search = el("input", { type: "search", placeholder: "Search", ariaLabel: "Search", oninput: () => show(FIRST_ROWS) });
  const texts = items.map((item) => text(item).toLowerCase());
  let limit;

  function show(rows) {
    limit = rows;
    const words = search.value.toLowerCase().split(/\s+/);
    const found = items.filter((_, index) => words.every((word) => texts[index].includes(word)));
    view.replaceChildren(draw(found.slice(0, limit)));
    more.hidden = found.length <= limit;
    status.textContent = `${count(Math.min(limit, found.length))} of ${plural(found.length, noun)}`;
    if (total > items.length) status.append(`. The report holds ${count(items.length)} of all ${count(total)}.`);
  }

  show(FIRST_ROWS);
  const long = items.length > FIRST_ROWS;
  holder.append(...(long ? [search, view, el("p", { className: "note" }, status, more)] : [view]));
}

function drawTable(holder) {
  const rows = rowsOf(holder).map(Object.values);
  const names = JSON.parse(holder.dataset.names);
  const shares = JSON.parse(holder.dataset.shares);
  const numeric = names.map((_, index) => !shares.includes(index) && rows.some((row) => typeof row[index] === "number"));

  function content(value, index) {
    if (value === null) return "";
    if (shares.includes(index)) return share(value);
    if (typeof value === "boolean") return value ? chip("yes") : el("span", { className: "muted" }, "no");
    if (typeof value === "number") return count(value);
    if (Array.isArray(value)) return value.join(", ");
    return value.text ? [value.text, value.doubt !== null && chip(`${percent(value.doubt)} sure`, "warning")] : value;
  }

  const draw = (shown) => grid(names, shown.map((row) => row.map(content)), numeric);
  searchable(holder, rows, { text: (row) => row.map((value) => value?.text ?? value).join(" "), draw, total: Number(holder.dataset.total), noun: "row" });
}

const groupsOf = (rows, key) => [...Map.groupBy(rows, key).values()];

function claimRow({ source, text, file, sheet, row, weight, discount }) {
  const place = [file?.split(/[\\/]/).pop(), sheet, row && `row ${row}`].filter(Boolean).join(", ");
  const copier = discount >= NOTABLE_DISCOUNT && chip(`copier, −${percent(discount)}`, "warning");
  return [source === `${file}, row ${row}` ? "" : source, text, el("span", { title: file }, place), [weight !== null && count(weight), copier]];
}

// Claims such as "n/a" are no value, and have no probability.
const isValue = ([claim]) => claim.probability !== null;

function rival(claims) {
  const { value, probability, chosen } = claims[0];
  const claimed = claims.filter((claim) => claim.text !== null);
  const title = isValue(claims)
    ? el("h4", {}, el("span", {}, orEmpty(value)), chosen && chip("chosen"), share(probability))
    : el("h4", { className: "muted" }, "Not counted");
  return el("div", { className: "rival" }, title, claimed.length > 0 && grid(["Source", "As written", "Where", "Weight"], claimed.map(claimRow)));
}

function doubt(claims) {
  const rivals = groupsOf(claims, (claim) => claim.value);
  const best = claims.find((claim) => claim.chosen) ?? { ...claims[0], value: null, probability: 0 };
  const others = rivals.filter(isValue).filter(([claim]) => !claim.chosen).map(([claim]) => claim.value ?? "empty");
  const summary = el(
    "summary",
    {},
    el("span", {}, best.caption ?? best.key, el("small", {}, best.column)),
    el("span", {}, el("b", {}, orEmpty(best.value)), others.length > 0 && el("small", {}, `or ${others.join(" · ")}`)),
    share(best.probability ?? 0),
  );
  const reason = el("p", { className: "note" }, best.caption && `Key: ${best.key}. `, best.reason && `Decided by: ${best.reason}.`);
  const details = el("details", {}, summary);
  details.addEventListener("toggle", () => details.append(el("div", {}, reason, rivals.map(rival))), { once: true });
  return details;
}

function drawDoubts(holder) {
  const cells = groupsOf(rowsOf(holder), (claim) => JSON.stringify([claim.key, claim.column]));
  const text = (claims) => claims.flatMap((claim) => [claim.key, claim.caption, claim.column, claim.value, claim.text, claim.source]).join(" ");
  searchable(holder, cells, { text, draw: (shown) => el("div", {}, shown.map(doubt)), total: 0, noun: "cell" });
}

document.querySelectorAll(".table").forEach(drawTable);
document.querySelectorAll(".doubts").forEach(drawDoubts);
