// Draws a question.

const EMPTY = "<none>";
const CHOICE_KEYS = "123456789abcdfghijklmnopqrvwxyz"; // e, s, t and u have other jobs

function keyed(key, element) {
  element.dataset.key = key;
  element.ariaKeyShortcuts = key;
  element.prepend(el("kbd", { ariaHidden: true }, key.toUpperCase()));
  return element;
}

// The words of a text, with those marked that the other text lacks.
function marked(text, other) {
  const split = (words) => words.split(/([\p{L}\p{M}\p{N}]+)/u);
  if (!text || !other) return text ?? el("span", { className: "muted" }, "–");
  const known = new Set(split(other.toLowerCase()));
  return split(text).map((part, index) => (index % 2 && !known.has(part.toLowerCase()) ? el("mark", {}, part) : part));
}

function facts(card) {
  return card.facts.length > 0 && el("div", { className: "facts" }, grid(["", ""], card.facts));
}

function records(card) {
  const rows = card.facts.map(([name, left, right]) => [name, marked(left, right), marked(right, left)]);
  return el("div", { className: "records" }, grid(["", card.subject.left_source, card.subject.right_source], rows));
}

function sides(card) {
  const side = ({ source, name, samples, neighbours }, index) => {
    const other = card.kind === "pair" && card.sides[1 - index].samples[0];
    return el(
      "div",
      { className: "side" },
      el("small", {}, source),
      el("h2", {}, name),
      el("ul", {}, samples.map((sample) => el("li", {}, marked(sample, other)))),
      el("p", { className: "note" }, neighbours.length > 0 && `Next to: ${neighbours.join(", ")}`),
    );
  };
  return el("div", { className: "sides" }, card.sides.map(side));
}

function yesOrNo(_card, answer) {
  const button = (key, text, choice) => keyed(key, el("button", { onclick: () => answer({ choice }) }, text));
  return el("div", { className: "choices pair" }, button("y", "Yes, the same", 0), button("n", "No, different", 1));
}

function values(card, answer) {
  const buttons = card.choices.map((value, choice) => {
    const empty = card.kind === "cell" && value === EMPTY;
    const text = empty ? el("span", { className: "muted" }, "It should be empty") : el("span", {}, value);
    return keyed(empty ? "e" : CHOICE_KEYS[choice], el("button", { onclick: () => answer({ choice }) }, text));
  });
  return el("div", { className: "choices" }, buttons, card.open && typed(answer));
}

function typed(answer) {
  const input = el("input", { placeholder: "Type another", ariaLabel: "Type another", required: true, pattern: ".*\\S.*", maxLength: 2000 });
  const onsubmit = (event) => {
    event.preventDefault();
    answer({ value: input.value.replaceAll("\t", " ") });
  };
  return el("form", { onsubmit }, keyed("t", el("label", {}, input)), el("button", {}, "Save"));
}

const KINDS = {
  cell: [(card) => `What is the right “${card.subject.column}”?`, "", facts, values],
  task: [() => "Which label is right?", "", facts, values],
  columns: [() => "Do these two columns hold the same thing?", "Their names and formats may differ.", sides, yesOrNo],
  records: [() => "Are these two records about the same thing?", "Words that only one of them has are marked.", records, yesOrNo],
  pair: [() => "Are these two the same?", "", sides, facts, yesOrNo],
};

function drawCard(card, answer) {
  const [title, hint, ...parts] = KINDS[card.kind];
  return [el("h1", { tabIndex: -1 }, title(card)), el("p", { className: "lead" }, hint), ...parts.map((part) => part(card, answer))].filter(Boolean);
}
