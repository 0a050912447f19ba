// The fleet by pool and hypernode, a cell for each node.
import {draw, h} from './dom.js';
import {attentions, count, number, reason} from './format.js';
import {mark, nodeAddress} from './parts.js';
import {state} from './state.js';

const sizeOf = (area) => area.groups.reduce((sum, group) => sum + group.nodes.length, 0);

/** scale chooses cells with names for a small fleet, and ever smaller squares for a larger. */
function scale(nodes) {
  if (nodes <= 48) return 'named';
  return nodes <= 800 ? 'medium' : 'small';
}

function calm(look, onProbation) {
  if (look === 'Away') return 'cordoned or not Ready';
  return onProbation ? 'on probation' : attentions.Idle.toLowerCase();
}

let drawn = '';

export function drawMap(isFound) {
  const {fleet, search, selected} = state;
  // Thousands of cells are too many to build each second for nothing.
  const source = JSON.stringify([fleet.map, fleet.policies, fleet.nodes.map((b) => [b.node, b.attention, b.fault, reason(b), b.parts?.who, isFound(b.node)]), search, selected]);
  if (source === drawn) return;
  drawn = source;

  const briefs = new Map(fleet.nodes.map((brief) => [brief.node, brief]));
  const total = fleet.map.reduce((sum, area) => sum + sizeOf(area), 0);
  const named = scale(total) === 'named';
  const areas = fleet.map.map((area) => {
    const [unavailable, probation] = [new Set(area.unavailable), new Set(area.probation)];
    const cell = (name) => {
      const brief = briefs.get(name);
      const look = brief?.attention ?? (unavailable.has(name) ? 'Away' : 'Idle');
      const says = brief ? [brief.fault, look === 'Held' && brief.parts?.who ? 'held by ' + brief.parts.who : reason(brief)] : [calm(look, probation.has(name))];
      const element = h('a.cell', {
        class: look, href: nodeAddress(name), title: [name, ...says].filter(Boolean).join('\n'),
        // The lists and the search reach a node in fewer keys.
        tabindex: !named && '-1', 'aria-current': name === selected && 'true',
      }, named && [h('b', mark(look), h('span', name)), h('small', says.at(-1))]);
      if (look === 'Idle' && probation.has(name)) element.classList.add('probation');
      if (!isFound(name)) element.classList.add('faded');
      return element;
    };
    // Names often differ only at their ends, so a cell must fit the longest.
    const letters = named && Math.max(...area.groups.flatMap((group) => group.nodes.map((name) => name.length)));
    return h('div.area', {style: letters && `--letters: ${letters}`}, heading(area, briefs), h('div.cells', area.groups.map(({hyperNode, nodes}) => {
      const cells = nodes.map(cell);
      return hyperNode ? h('div.hypernode', {title: 'hypernode ' + hyperNode}, named && h('span.dim', 'hypernode ' + hyperNode), cells) : cells;
    })));
  });
  draw('map',
    h('header', h('h2', 'Fleet'), h('span.dim', count(total, 'node')),
      h('div.legend', [['Away', 'cordoned or not Ready, with no fault'], ['probation', 'on probation']].map(([look, words]) =>
        areas.some((area) => area.querySelector('.cell.' + look)) && h('span', mark(look), words)))),
    total ? h('div', {class: scale(total)}, areas) : h('p.empty', 'The cluster has no nodes.'));
}

const share = (what, used, limit) => `${what}: ${used}${used > limit ? ', above its' : ' of'} ${limit}`;

const fuseCounts = 'The fuse opens above this count of faulty nodes. A hypernode counts once; held nodes, long waits for parts, planned work and faults that only alert are left out.';

const states = {NeedsPerson: 'needing you', Waiting: 'waiting', Working: 'being repaired', Held: 'held', Noted: 'not being repaired'};

/** tally counts the very cells below it. The fuse counts by rules of its own. */
function tally(area, briefs) {
  const names = area.groups.flatMap((group) => group.nodes);
  const counts = Object.entries(states).map(([look, words]) => [look, words, names.filter((name) => briefs.get(name)?.attention === look).length]);
  counts.push(['probation', 'on probation', area.probation?.filter((name) => !briefs.has(name) && !area.unavailable?.includes(name)).length]);
  return counts.map(([look, words, n]) => n > 0 && h('span.tally', mark(look), `${number(n)} ${words}`));
}

function heading(area, briefs) {
  const policy = state.fleet.policies.find((p) => area.pool.split('/')[0] === p.name);
  const pool = policy?.pools.find((counted) => counted.name === area.pool);
  const fuseOpen = pool?.fuse === 'Open';
  return h('header',
    h('h3', area.pool || 'No policy'),
    policy?.mode === 'Observe' && h('span.pill.Noted', 'Observe'),
    policy?.pause && h('span.pill.Waiting', 'paused'),
    fuseOpen && (policy.fuseOverriddenUntil ? h('span.pill.Waiting', 'fuse overridden') : h('span.pill.NeedsPerson', 'fuse open')),
    h('span.tally', count(sizeOf(area), 'node')),
    tally(area, briefs),
    pool && h('span.dim', share('slots', pool.slotsInUse, pool.slots), ' · ', pool.fuseLimit ? h('span', {title: fuseCounts}, share('fuse', pool.faulty, pool.fuseLimit)) : 'no fuse'));
}
