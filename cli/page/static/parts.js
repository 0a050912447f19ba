// Parts that several sections use.
import {h} from './dom.js';
import {clock} from './format.js';
import {state} from './state.js';

export const nodeAddress = (name) => '#' + encodeURIComponent(name);

export const nodeLink = (name) => h('a.name', {href: nodeAddress(name), title: name}, name);

export const mark = (attention) => h('i.mark', {class: attention});

/** command is one that nodemend advises. No text from a Condition or a pod gets a button. */
export function command({line, effect}, explained) {
  const copied = state.copied === line;
  return h('div.command',
    h('button', {type: 'button', 'data-copy': line, title: effect && 'Copy: ' + effect, class: copied && 'copied'},
      h('code', line), h('span', copied ? 'Copied' : 'Copy')),
    explained && h('p.dim', effect));
}

const utc = /(\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)? UTC|T\d\d:\d\d:\d\d(?:\.\d+)?Z))/;

/** local gives the times in a message by the reader's clock, like all others on the page. */
export const local = (words = '') => words.split(utc).map((part, i) => {
  const time = i % 2 && Date.parse(part.replace(' UTC', 'Z').replace(' ', 'T'));
  return time ? h('time', {title: part}, clock(time, state.fleet?.at)) : part;
});

/** prose also sets what stands in backquotes as code. */
export const prose = (words) => words.split('`').map((part, i) => (i % 2 ? h('code', part) : local(part)));

export const notes = (all) => all?.map((words) => h('p.note', prose(words)));

const page = 100;

/** some shows the first items of a long list, and a button for more. That stays, to fold the list, and so keeps the focus. */
export function some(key, items, first) {
  if (items.length <= first + 1) return [items, null];
  const limit = first + page * (state.opened.get(key) ?? 0);
  const hidden = items.length - limit;
  const words = (hidden > page && `Show ${page} more of ${hidden}`) || (hidden > 0 ? `Show ${hidden} more` : 'Show fewer');
  return [items.slice(0, limit), h('button.more', {type: 'button', 'data-more': key, 'aria-expanded': String(hidden <= 0)}, words)];
}

/** table takes columns as [heading, cell of an item, classes]. A phone leaves out those of the class minor. */
export function table(columns, items) {
  return h('table',
    h('thead', h('tr', columns.map(([heading, , classes = '']) => h('th' + classes, heading)))),
    h('tbody', items.map((item) => h('tr', columns.map(([, cell, classes = '']) => h('td' + classes, cell(item)))))));
}
