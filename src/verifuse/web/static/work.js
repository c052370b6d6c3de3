// The loop of questions and answers. The screen moves on only once the server has stored the answer.

const SOON = 700; // milliseconds between looks while something is about to change
const LATER = 10_000;

const audit = new URLSearchParams(location.search).has("audit");
const otherTabs = new BroadcastChannel(location.pathname);
let shown;
let timer;

function show(screen) {
  const isNew = !shown || screen.question !== shown.question || screen.state !== shown.state || screen.code !== shown.code;
  const wasSearching = document.activeElement.matches(".label-search input");
  update(screen.html);
  if (isNew) {
    if (shown) settle();
    if (!find("#controls")?.contains(document.activeElement)) find("h1").focus({ preventScroll: true });
    if (wasSearching) find(".label-search input")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shown = screen;
}

async function refresh() {
  clearTimeout(timer);
  const before = shown;
  if (!isSending && (!document.hidden || !shown)) {
    await look(async () => {
      const screen = await call("next", { audit, showing: shown?.question });
      if (shown === before && !isSending) show(screen);
    });
  }
  refreshLater();
}

function refreshLater() {
  clearTimeout(timer);
  timer = setTimeout(refresh, shown?.changing ? SOON : LATER);
}

handleActions((screen) => {
  show(screen);
  otherTabs.postMessage("changed");
  refreshLater();
}, { audit });
otherTabs.onmessage = refresh;
document.addEventListener("visibilitychange", refresh);
refresh();
