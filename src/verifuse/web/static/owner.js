// The owner's pages follow the store and the result, whoever changes them.

const PULSE = 1000; // milliseconds between looks
const TYPING = 200; // milliseconds after the last key until a search is sent

let latest = 0;
let typing;

async function reload() {
  const mine = ++latest;
  const html = await request(location.href);
  if (mine !== latest) return;
  const actions = () => [...document.querySelectorAll("#page [data-body]")].map((each) => each.dataset.body).join();
  const before = actions();
  update(html);
  if (actions() !== before) settle();
  keepAddress();
}

// A row's address also names one of its records, by which it is found once it has another key.
function keepAddress() {
  const address = find("[data-address]")?.dataset.address;
  if (address) history.replaceState(null, "", address + location.hash);
}

async function follow() {
  if (!isSending && !document.hidden) {
    await look(async () => (await call("pulse")) === find("#page").dataset.pulse || reload());
  }
  setTimeout(follow, PULSE);
}

function search(form) {
  const given = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(given)}`);
  look(reload);
}

addEventListener("input", ({ target }) => {
  if (!target.form?.matches("[role=search]")) return;
  clearTimeout(typing);
  typing = setTimeout(search, TYPING, target.form);
});

addEventListener("submit", (event) => {
  if (!event.target.matches("[role=search]")) return;
  event.preventDefault();
  clearTimeout(typing);
  search(event.target);
});

// Sorting and paging change the page in place, so that the focus stays on the link.
addEventListener("click", (event) => {
  if (event.target.matches("input[readonly]")) event.target.select();
  const link = event.target.closest("a[data-here]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  look(reload);
});
addEventListener("popstate", () => look(reload));

// The action is stored even where the page cannot be fetched again; `follow` then says so, and tries anew.
handleActions(() => reload().catch(() => {}));
keepAddress();
setTimeout(follow, PULSE);
