// Keeps the keyboard's focus on the same thing while the page changes around it.

/** purpose says which node an element is about, or what it does. An element is never reused for another. */
export function purpose(element) {
  const {node, copy, more, since} = element.dataset ?? {};
  return node ?? copy ?? more ?? since ?? element.hash;
}

/** Two cards can offer the same command. */
const nodeOf = (element) => element.closest('[data-node]')?.dataset.node;

/** linkTo prefers the node's card or row to its cell. */
function linkTo(node) {
  const links = node === undefined ? [] : [...document.querySelectorAll('main a')].filter((link) => link.hash === '#' + encodeURIComponent(node));
  return links.find((link) => nodeOf(link) === node) ?? links[0];
}

/** noteFocus returns a function that puts a lost focus back: on the same control, or else on its node's link, or else on the part. */
export function noteFocus(part) {
  const focused = document.activeElement;
  if (focused === part || !part.contains(focused)) return null;
  const [what, node] = [purpose(focused), nodeOf(focused)];
  return () => {
    if (document.activeElement !== document.body) return;
    const same = [...part.querySelectorAll('a, button')].find((control) => purpose(control) === what && nodeOf(control) === node);
    const target = same ?? linkTo(node) ?? part;
    if (target === part) part.tabIndex = -1;
    target.focus({preventScroll: true});
  };
}

/** noteOpener returns a function that gives the focus back to what opened a node, or else to that node's link, or else to the search. */
export function noteOpener(node) {
  const opener = document.activeElement;
  return () => {
    const search = document.getElementById('search');
    if (document.activeElement === search) return;
    (opener !== document.body && opener.isConnected ? opener : linkTo(node) ?? search).focus();
  };
}

/** keepTabIn has Tab go round inside a panel, since what lies outside may be under it. */
export function keepTabIn(panel, event) {
  const controls = [...panel.querySelectorAll('a, button')];
  const at = controls.indexOf(document.activeElement);
  event.preventDefault();
  controls.at(event.shiftKey ? Math.max(at, 0) - 1 : (at + 1) % controls.length).focus();
}
