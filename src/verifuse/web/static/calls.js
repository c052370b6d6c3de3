// Talks to the server. Addresses are relative, so the app also works under a proxy's path.

const token = location.pathname.split("/").pop();

async function call(action, body) {
  const request = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`./${token}${action}`, request).catch(() => {
    throw new Error("The server cannot be reached. What you answered before is saved; please try again.");
  });
  const reply = await response.json().catch(() => ({ error: `The server refused this (${response.status}).` }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

function warn(message) {
  find("#notice").textContent = message ?? "";
}

const amount = (errors) => (errors < 10 ? errors.toFixed(1) : count(Math.round(errors)));
