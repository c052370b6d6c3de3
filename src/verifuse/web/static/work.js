// The loop of questions and answers. The screen moves on only once the server has stored the answer.

const PROLIFIC = "https://app.prolific.com/submissions/complete?cc=";
const SOON = 700; // milliseconds between looks while something is about to change
const LATER = 10_000;

let shown;
let timer;
let sending = false;
let latest = 0;

async function send(action, body = {}) {
  if (sending) return;
  sending = action !== "/next";
  clearTimeout(timer);
  const mine = ++latest;
  try {
    const screen = await call(action, body);
    if (mine === latest) show(screen);
  } catch (error) {
    warn(error.message);
    if (!shown?.card) timer = setTimeout(() => send("/next"), LATER);
  }
  if (mine === latest) sending = false;
}

const answer = (given) => send("/answer", { question: shown.question, ...given });

function pause({ state, answers, code }) {
  const saved = answers === 1 ? "Your answer is saved." : answers ? `All ${count(answers)} of your answers are saved.` : "";
  if (state === "waiting") return [el("h1", { tabIndex: -1 }, "One moment"), el("p", { className: "lead" }, `${saved} We are looking for your next question.`)];
  const parts = [el("h1", { tabIndex: -1 }, "That is all, thank you"), el("p", { className: "lead" }, `${saved} There are no more questions for you.`)];
  if (!code) return parts;
  const back = el("a", { className: "button primary", href: PROLIFIC + encodeURIComponent(code) }, "Return to Prolific");
  return [...parts, el("div", { className: "actions" }, back, el("span", {}, "Your completion code is ", el("b", {}, code)))];
}

function showEffect({ changed, unit, expected_errors, errors_before, behind }) {
  const errors = `Expected errors: ${amount(expected_errors)}, from ${amount(errors_before)}.`;
  find("#effect").textContent = `${plural(changed, `other ${unit}`)} changed so far. ${errors}${behind ? " Updating…" : ""}`;
  Object.assign(find("#dashboard"), { hidden: false, href: `../owner/${token}` });
}

function show(screen) {
  if (!shown || screen.question !== shown.question || screen.state !== shown.state || screen.answers !== shown.answers) {
    find("#card").replaceChildren(...(screen.card ? drawCard(screen.card, answer) : pause(screen)));
    find("h1").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shown = screen;
  find("#who").textContent = screen.effect ? "Your answers count as checked" : screen.name;
  find("#tally").textContent = `${count(screen.answers)}${screen.quota ? ` of ${count(screen.quota)}` : ""} saved`;
  find("#undo").disabled = screen.answers + screen.unsure === 0;
  find("#unsure").hidden = !screen.card;
  warn(screen.saved === false ? "That question had closed, so your last answer was not needed." : screen.effect?.problem);
  if (screen.effect) showEffect(screen.effect);
  const changing = screen.state === "waiting" || screen.effect?.behind;
  if (changing || !screen.card) timer = setTimeout(() => send("/next"), changing ? SOON : LATER);
}

find("#undo").onclick = () => send("/undo");
find("#unsure").onclick = () => answer({});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") find("h1")?.focus();
  if (event.target.matches("input") || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = [...document.querySelectorAll("[data-key]:not([hidden])")].find(({ dataset }) => dataset.key === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  control.click();
});

send("/next");
