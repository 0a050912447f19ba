// Keeps the state current, and draws the page when it changes.
import {drawCost} from './cost.js';
import {draw} from './dom.js';
import {drawFleet} from './fleet.js';
import {keepTabIn, noteOpener} from './focus.js';
import {drawNode} from './node.js';
import {nodeAddress} from './parts.js';
import {drawPulse} from './pulse.js';
import {state} from './state.js';

const timeout = 15_000;
const zone = 'zone=' + encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
const panel = document.getElementById('node');

/** follow asks for path() each second, and less often if answers are slow. It returns a function that asks at once. */
function follow(path, take, fail) {
  let timer;
  let latest = 0;
  async function ask() {
    clearTimeout(timer);
    const [mine, began] = [++latest, performance.now()];
    let pause = document.hidden ? 10_000 : 1000;
    try {
      if (!path()) return;
      const response = await fetch(path(), {signal: AbortSignal.timeout(timeout)});
      const data = response.status === 404 ? {refusal: await response.text()} : await response.json();
      pause = Math.max(pause, Math.min(4 * (performance.now() - began), timeout));
      if (mine === latest) take(data);
    } catch (error) {
      if (mine === latest) fail?.(error);
    }
    if (mine === latest) timer = setTimeout(ask, pause);
  }
  document.addEventListener('visibilitychange', ask);
  ask();
  return ask;
}

follow(() => 'data/fleet?' + zone, (fleet) => {
  Object.assign(state, {fleet, failure: '', heardAt: Date.now()});
  drawFleet();
  drawPulse();
}, (error) => {
  state.failure = `nodemend doesn't answer; check that it still runs (${error.message}).`;
  drawPulse();
  drawNode();
});
setInterval(drawPulse, 1000);

// The panel begins where the heading and the banner end.
new ResizeObserver(([{target}]) => document.documentElement.style.setProperty('--bars', target.offsetHeight + 'px')).observe(document.getElementById('bars'));

const askReport = follow(() => 'data/report?since=' + state.since, (report) => {
  state.report = report;
  drawCost();
});

const askNode = follow(() => state.selected && `data/node?${zone}&name=${encodeURIComponent(state.selected)}`, (node) => {
  state.node = node;
  drawNode();
});

function drawAll() {
  drawFleet();
  drawCost();
  drawNode();
}

let returnFocus = null;

function select() {
  const before = state.selected;
  state.selected = new URLSearchParams('name=' + location.hash.slice(1)).get('name');
  state.node = null;
  if (state.selected && !panel.contains(document.activeElement)) returnFocus = noteOpener(state.selected);
  drawAll();
  askNode();
  if (state.selected) {
    panel.scrollTop = 0;
    panel.focus({preventScroll: true});
  } else if (before) {
    returnFocus?.();
  }
}

function close() {
  // Setting an empty hash would scroll to the top.
  history.pushState(null, '', location.pathname);
  select();
}

async function copy(button) {
  const line = button.dataset.copy;
  try {
    await navigator.clipboard.writeText(line);
  } catch {
    getSelection().selectAllChildren(button.querySelector('code'));
    return;
  }
  state.copied = line;
  draw('spoken', 'Copied ' + line);
  drawAll();
  setTimeout(() => {
    if (state.copied === line) state.copied = '';
    drawAll();
  }, 2000);
}

document.addEventListener('click', (event) => {
  const target = event.target.closest('button, .close');
  if (!target) return;
  event.preventDefault();
  const {more, since} = target.dataset;
  if (more) {
    const whole = target.ariaExpanded === 'true';
    state.opened.set(more, whole ? 0 : (state.opened.get(more) ?? 0) + 1);
    drawAll();
    if (whole) queueMicrotask(() => document.activeElement.scrollIntoView({block: 'nearest'}));
  } else if (since) {
    state.since = since;
    askReport();
  } else if (target.dataset.copy) {
    copy(target);
  } else {
    close();
  }
});

const search = document.getElementById('search');

search.addEventListener('input', () => {
  state.search = search.value.trim().toLowerCase();
  if (state.selected && !document.querySelector('main').checkVisibility({visibilityProperty: true})) close(); // The panel would hide what is found.
  drawFleet();
});

/** Enter opens the node of that name, or else the first that matches. */
search.addEventListener('keydown', (event) => {
  if (event.key !== 'Enter' || !state.search) return;
  const found = [...document.querySelectorAll('.cell:not(.faded)')];
  const best = found.find((cell) => cell.hash === nodeAddress(state.search)) ?? found[0];
  if (best) location.hash = best.hash;
});

document.addEventListener('keydown', (event) => {
  if (event.key === 'Escape' && state.selected) {
    event.preventDefault(); // In the search box it would clear the search too.
    close();
  }
  if (event.key === 'Tab' && state.selected) keepTabIn(panel, event);
  if (event.key === '/' && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});

addEventListener('hashchange', select);
select();
