// Builds elements for every page. Strings always become text nodes, so data can never become markup.

function el(name, properties = {}, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

const find = (selector) => document.querySelector(selector);
const count = (value) => value.toLocaleString("en", Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
const plural = (number, word) => `${count(number)} ${word}${number === 1 ? "" : "s"}`;
const chip = (text, kind = "") => el("span", { className: `chip ${kind}` }, text);
const orEmpty = (value) => (value === null || value === "" ? el("i", { className: "muted" }, "empty") : value);

// Rounding must not turn a doubt into a certainty.
const percent = (value) => `${value < 1 ? Math.min(Math.round(value * 100), 99) : 100}%`;
const share = (value) => el("span", { className: "share" }, el("progress", { value, ariaHidden: true }), percent(value));

function grid(names, rows, numeric = []) {
  const cell = (name) => (content, index) => {
    const element = el(name, {}, content);
    element.className = numeric[index] ? "number" : element.textContent.length > 24 ? "long" : "short";
    return element;
  };
  const head = el("thead", {}, el("tr", {}, names.map(cell("th"))));
  const body = el("tbody", {}, rows.map((row) => el("tr", {}, row.map(cell("td")))));
  return el("div", { className: "scroll" }, el("table", {}, head, body));
}
