// Brings the page up to date with HTML from the server, in place: focus, typed text and scrolling all stay.
// An element with an id is only ever matched with the same id, so a button never comes to mean another row's.

function update(html) {
  const focused = document.activeElement;
  const around = [];
  for (let node = focused; node; node = node.parentElement) around.push(node.id && node.nextElementSibling, node);
  updateNode(find("#page"), find("#page", new DOMParser().parseFromString(html, "text/html")));
  if (!focused.isConnected) focusWithin(around.find((node) => node?.isConnected));
}

function focusWithin(element) {
  const candidates = [...element.querySelectorAll("h1, summary, button, a[href], input")];
  (candidates.find((each) => each.offsetParent) ?? find("h1")).focus({ preventScroll: true });
}

function updateNode(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
  } else if (!node.hasAttribute("data-keep")) {
    updateAttributes(node, fresh);
    updateChildren(node, fresh);
  }
}

function updateAttributes(node, fresh) {
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
}

function updateChildren(node, fresh) {
  const unused = new Set(node.childNodes);
  const pairs = [...fresh.childNodes].map((child) => {
    for (const old of unused) {
      if (old.nodeName === child.nodeName && old.id === child.id && unused.delete(old)) return [old, child];
    }
    return [undefined, child];
  });
  for (const old of unused) old.remove();
  // Moving an element would cost it the focus, so the others move around the one that holds it.
  const anchor = pairs.findIndex(([old]) => old?.contains(document.activeElement));
  const nodes = pairs.map(([old, child]) => old ?? child);
  if (nodes.some((each, place) => each !== node.childNodes[place])) {
    if (anchor < 0) nodes.forEach((each, place) => each === node.childNodes[place] || node.insertBefore(each, node.childNodes[place]));
    else {
      nodes[anchor].before(...nodes.slice(0, anchor));
      nodes[anchor].after(...nodes.slice(anchor + 1));
    }
  }
  for (const [old, child] of pairs) if (old) updateNode(old, child);
}
