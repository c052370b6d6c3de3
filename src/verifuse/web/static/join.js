// Takes up an invitation. The browser remembers who joined, so that coming back does not start a second worker.

const invitation = location.pathname.split("/").pop();
const resume = find("#resume");
const earlier = resume && JSON.parse(localStorage.getItem(invitation));

if (earlier) {
  Object.assign(resume, { hidden: false, href: `../work/${earlier.token}`, textContent: `Continue as ${earlier.name}` }).focus();
  find("label span").textContent = "Or, if you are someone else, your name";
  find("form button").className = "";
  find("form").addEventListener("submit", (event) => {
    if (find("input").value.trim().toLowerCase() !== earlier.name.toLowerCase()) return;
    event.preventDefault();
    event.stopPropagation();
    resume.click();
  });
}

handleActions(({ name, token }) => {
  if (resume) localStorage.setItem(invitation, JSON.stringify({ name, token }));
  location.replace(`../work/${token}`);
});
