// What every page does: it sends one action at a time, says how that went, and shows what the server now holds.
// A button or form names its call in `data-call`, and its fixed arguments as JSON in `data-body`.

const SETTLE = 450; // milliseconds for which a changed page takes no action: the second half of a double tap
const PATIENCE = 20_000; // milliseconds after which a reply counts as lost
const NO_REPLY = "No reply came from the server. Try again: nothing is stored twice.";

const find = (selector, within = document) => within.querySelector(selector);
const notice = find("#notice");
let isSending = false;
let lastActed = -SETTLE;
let settling;

const isBusy = () => document.body.ariaBusy === "true";

// A proxy may put the app under any path, so addresses are relative.
async function request(address, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response, text;
  try {
    response = await fetch(address, { ...post, signal: AbortSignal.timeout(PATIENCE) });
    text = await response.text();
  } catch {
    throw new Error(NO_REPLY);
  }
  const reply = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : text;
  if (response.ok) return reply;
  throw Object.assign(new Error(reply?.error ?? `The server refused this (${response.status}).`), { confirm: reply?.confirm });
}

const call = (name, body) => request(find("[data-calls]").dataset.calls + (name && `/${name}`), body);

// There is one notice, so a new message always replaces the old one. `undo` is the id of a check.
function notify(text, { isError = false, undo } = {}) {
  if (notice.contains(document.activeElement)) find("h1").focus({ preventScroll: true });
  notice.hidden = !text;
  notice.classList.toggle("alert", isError);
  find("p", notice).textContent = text ?? "";
  Object.assign(find("[data-call]", notice), { hidden: !undo }).dataset.body = JSON.stringify({ check: undo });
}

// A look at the server that nobody asked for. Its error goes when the next one works.
let lookError;
async function look(work) {
  try {
    await work();
    if (lookError && find("p", notice).textContent === lookError) notify();
    lookError = undefined;
  } catch (error) {
    if (lookError !== error.message) notify(error.message, { isError: true });
    lookError = error.message;
  }
}

function settle() {
  document.body.ariaBusy = "true";
  clearTimeout(settling);
  settling = setTimeout(() => (document.body.ariaBusy = String(isSending)), SETTLE);
}

async function confirmed(name, body) {
  try {
    return await call(name, body);
  } catch (error) {
    if (!error.confirm) throw error;
    return confirm(error.message) ? call(name, { ...body, sure: true }) : undefined;
  }
}

function fieldValue(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number") return field.value === "" ? null : field.valueAsNumber;
  return field.matches("select") ? field.value : field.value.replaceAll("\t", " ");
}

// `show` gets the reply of each action that the server took.
function handleActions(show, common = {}) {
  async function act(control, pressed) {
    // A form holds what was typed, so a change of the page that the person did not cause need not hold it up.
    const mustWait = control.matches("form") ? isSending || performance.now() - lastActed < SETTLE : isBusy();
    if (mustWait || (control.dataset.confirm && !confirm(control.dataset.confirm))) return;
    const fields = [...control.querySelectorAll("input[name], select[name]")].map((field) => [field.name, fieldValue(field)]);
    const body = { ...common, ...JSON.parse(control.dataset.body ?? "{}"), ...Object.fromEntries(fields) };
    isSending = true;
    settle();
    notify();
    pressed.classList.add("sending");
    try {
      const reply = await confirmed(control.dataset.call, body);
      if (reply !== undefined) {
        await show(reply);
        control.reset?.();
        notify(reply?.notice, { undo: reply?.undo });
      }
    } catch (error) {
      notify(error.message, { isError: true });
    }
    pressed.classList.remove("sending");
    isSending = false;
    lastActed = performance.now();
    settle();
  }

  addEventListener("click", (event) => {
    const button = event.target.closest("button[data-call]");
    if (button) act(button, button);
  });
  addEventListener("submit", (event) => {
    if (!("call" in event.target.dataset)) return;
    event.preventDefault();
    act(event.target, find("button", event.target));
  });
}

// A press that is ignored must not take the keyboard's focus away either.
addEventListener("mousedown", (event) => isBusy() && !event.target.matches("input, select") && event.preventDefault());
find("#dismiss").onclick = () => notify();
