// Takes up an invitation. The browser remembers who joined, so that coming back does not start a second worker.

const form = find("form");
const study = new URLSearchParams(location.search);
const participant = study.get("PROLIFIC_PID");
const earlier = JSON.parse(localStorage.getItem(token));

if (participant) {
  form.worker.value = participant;
  find("label").hidden = true;
  find("button").focus();
} else if (earlier) {
  Object.assign(find("#resume"), { hidden: false, href: `../work/${earlier.token}`, textContent: `Continue as ${earlier.name}` }).focus();
  find("label span").textContent = "Or, if you are someone else, your name";
  find("button").className = "";
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const name = form.worker.value.trim();
  find("button").disabled = true;
  try {
    const session = participant && (study.get("SESSION_ID") ?? participant);
    const joined = !participant && earlier?.name === name ? earlier : await call("", { name, session });
    localStorage.setItem(token, JSON.stringify({ name, token: joined.token }));
    location.replace(`../work/${joined.token}`);
  } catch (error) {
    warn(error.message);
    find("button").disabled = false;
  }
};
