// The dashboard. A part is drawn again only when its data changed, so that focus and selection survive.

const REFRESH = 1500; // milliseconds
const PROLIFIC_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&SESSION_ID={{%SESSION_ID%}}";
const STOPPED = { target: "Target reached", budget: "Budget spent" };

const drawn = {};
let refusal;

function part(id, data, draw) {
  const text = JSON.stringify(data);
  if (drawn[id] === text) return;
  drawn[id] = text;
  const holder = find(`#${id}`);
  const scrolled = holder.querySelector(".scroll")?.scrollTop;
  const content = draw(data, holder);
  if (content !== undefined) holder.replaceChildren(...[content].flat().filter(Boolean));
  holder.querySelector(".scroll")?.scrollTo({ top: scrolled });
}

// The server draws the pictures, and escapes the names in them.
function picture(markup, holder) {
  holder.innerHTML = markup;
}

async function act(action, body) {
  refusal = await call(action, body).then(() => null, (error) => error.message);
  if (refusal) scrollTo(0, 0);
  await refresh();
}

const action = (text, onclick) => el("button", { className: "quiet", onclick }, text);

function figures(state) {
  const tile = (name, value, remark) => el("div", {}, el("dt", {}, name), el("dd", {}, value, " ", el("small", {}, remark)));
  return [
    tile("Expected errors", amount(state.expected_errors), state.spent + state.checked > 0 && `from ${amount(state.errors_before)}`),
    tile("Workers' answers", count(state.spent), state.budget !== null && `of ${count(state.budget)}`),
    tile("Your checks", count(state.checked)),
    tile(`Other ${state.unit}s changed`, count(state.changed)),
  ];
}

function standing({ ruling, flag, revoked }) {
  if (ruling === "blocked") return chip("Blocked", "alert");
  if (revoked) return chip("Link revoked", "warning");
  if (ruling === "allowed") return chip("Allowed", "good");
  return flag ? chip(flag === "spammer" ? "Spammer" : "Copier", "alert") : chip("Active", "good");
}

function workerRow(worker) {
  const rule = (text, ruling) => action(text, () => act("/rule", { worker: worker.worker, ruling }));
  const rulings = worker.ruling
    ? [rule(worker.ruling === "blocked" ? "Unblock" : "Stop allowing", null)]
    : [worker.flag && rule("Allow", "allowed"), rule("Block", "blocked")];
  const evidence = el("span", { className: "muted" }, worker.evidence);
  return [worker.worker, count(worker.answers), worker.reliability != null && share(worker.reliability), standing(worker), evidence, rulings];
}

function workers(rows) {
  if (!rows.length) return el("p", { className: "note" }, "Nobody has joined yet. Send people an invitation from below, or answer the questions yourself.");
  return grid(["Worker", "Answers", "Reliability", "Status", "Evidence", ""], rows.map(workerRow), [false, true]);
}

function changes([rows, total]) {
  const table = grid(["Where", "Before", "Now"], rows.map(([where, before, now]) => [where, el("span", { className: "muted" }, orEmpty(before)), orEmpty(now)]));
  return rows.length > 0 && [table, el("p", { className: "note" }, total > rows.length && `Showing ${rows.length} of ${count(total)}.`)];
}

function checks(rows) {
  const row = ({ question, about, value, label }) => [
    about,
    orEmpty(value === "<none>" ? null : (value ?? label)),
    action("Withdraw", () => act("/withdraw", { question })),
  ];
  return rows.length > 0 && grid(["Question", "Your answer", ""], rows.map(row));
}

function invitationRow({ token: invitation, name, quota, code, link, revoked }) {
  const terms = [quota && `${plural(quota, "answer")} each`, code && `code ${code}`].filter(Boolean).join(", ");
  if (revoked) return [name, terms, chip("Revoked", "warning"), ""];
  const field = el("input", { value: link + (code ? PROLIFIC_QUERY : ""), readOnly: true, ariaLabel: `Link for ${name}`, onfocus: () => field.select() });
  const copy = navigator.clipboard && action("Copy", () => navigator.clipboard.writeText(field.value).then(() => (copy.textContent = "Copied")));
  const revoke = action("Revoke", () => confirm(`Shut out everyone who uses the link for ${name}?`) && act("/revoke", { invitation }));
  return [name, terms, field, [copy, revoke]];
}

function limits(values, form) {
  [form.elements.target.value, form.elements.budget.value] = values.map((value) => value ?? "");
}

function file(name) {
  return el("a", { className: "button", href: `./${token}/files/${name}`, target: name.endsWith(".html") ? "_blank" : "" }, name);
}

async function refresh() {
  try {
    const state = await call("/state");
    warn(refusal ?? state.problem);
    find("#title").textContent = state.title;
    part("status", [state.stopped, state.behind], () => (state.stopped ? chip(STOPPED[state.stopped], "good") : state.behind && chip("Updating")));
    find("#figures").replaceChildren(...figures(state));
    part("chart", state.chart, picture);
    part("network", state.network, picture);
    part("limits", [state.target, state.budget], limits);
    part("files", state.files, (names) => names.map(file));
    part("workers", state.workers, workers);
    part("changes", [state.changes, state.changed], changes);
    part("checks", state.checks, checks);
    part("invitations", state.invitations, (rows) => grid(["For", "Terms", "Link", ""], rows.map(invitationRow)));
  } catch (error) {
    warn(error.message);
  }
}

const numberIn = (input) => (input.value === "" ? null : input.valueAsNumber);

find("#limits").onsubmit = (event) => {
  event.preventDefault();
  const { target, budget } = event.target.elements;
  act("/limits", { target: numberIn(target), budget: numberIn(budget) });
};

find("#invite").onsubmit = async (event) => {
  event.preventDefault();
  const { label, quota, code } = event.target.elements;
  await act("/invite", { name: label.value, quota: numberIn(quota), code: code.value });
  if (!refusal) event.target.reset();
};

find("#check").href = `../work/${token}`;
refresh();
setInterval(() => document.hidden || refresh(), REFRESH);
