// The counts, what needs a person, and the other nodes with a fault or a plan.
import {draw, h} from './dom.js';
import {attentions, between, count, duration, number, reason} from './format.js';
import {drawMap} from './map.js';
import {command, local, mark, nodeLink, notes, some} from './parts.js';
import {neededCount} from './pulse.js';
import {finder, matches} from './search.js';
import {state} from './state.js';
import {bar, legend} from './timeline.js';

export function drawFleet() {
  const {fleet} = state;
  if (!fleet) return;
  draw('cluster', fleet.cluster);
  draw('notes', notes([...(fleet.cautions ?? []), ...(fleet.notes ?? [])]), fleet.offers?.map((offer) => command(offer, true)));
  drawCounts(fleet);
  const isFound = finder();
  const found = fleet.nodes.filter((brief) => isFound(brief.node));
  drawNeeds(found, neededCount(fleet));
  drawWaits(found.filter((brief) => brief.parts));
  drawPlans(found.filter((brief) => brief.attention !== 'NeedsPerson' && !brief.parts));
  drawMap(isFound);
}

function drawCounts(fleet) {
  const counts = {};
  for (const {attention} of fleet.nodes) counts[attention] = (counts[attention] ?? 0) + 1;
  const busy = new Set(fleet.nodes.map((brief) => brief.node));
  counts.Idle = fleet.map.flatMap((area) => area.groups.flatMap((group) => group.nodes)).filter((name) => !busy.has(name)).length;
  draw('counts', Object.entries(attentions).map(([attention, words]) =>
    h('div.count', {class: counts[attention] ? attention : 'none'}, h('b', number(counts[attention] ?? 0)), h('span', mark(attention), words))));
}

const planOf = ({node}) => Object.hasOwn(state.fleet.plans, node) && state.fleet.plans[node];

const age = (brief) => brief.since && duration(between(brief.since, state.fleet.at));

function drawNeeds(found, needed) {
  const briefs = found.filter((brief) => brief.attention === 'NeedsPerson');
  const none = state.fleet.healer?.state === 'Absent' ? 'None did when the healer last looked.' : 'No node needs a person.';
  const [shown, more] = some('needs', briefs, 6);
  const pools = (state.fleet.poolNeeds ?? []).filter((need) => matches(need.pool, need.reason) || found.some((brief) => brief.pool === need.pool && brief.reason === need.reason));
  draw('needs',
    h('header', h('h2', 'Needs you'), briefs.length > 1 && h('span.dim', 'longest wait first')),
    !briefs.length && !pools.length && h('p.empty', needed ? 'None of them matches the search.' : none),
    pools.map((need) => h('article.need', {'data-node': 'pool ' + need.pool},
      h('header', h('b', 'Pool ' + need.pool), h('span.pill.NeedsPerson', reason(need)), h('span.dim', age(need))),
      h('p', local(need.message)),
      need.next.map((next) => command(next)))),
    shown.map((brief) => h('article.need', {'data-node': brief.node},
      h('header', nodeLink(brief.node), h('span.pill.NeedsPerson', reason(brief)), h('span.dim', age(brief))),
      h('p.fault', brief.fault),
      h('p.message', local(brief.message)),
      planOf(brief) && bar(planOf(brief)),
      brief.next?.slice(0, 2).map((next) => command(next)))),
    more);
}

function drawWaits(briefs) {
  const {at, keeping} = state.fleet;
  const [shown, more] = some('waits', briefs.toSorted((a, b) => between(b.parts.since, a.parts.since)), 5);
  const hours = briefs.reduce((sum, {parts}) => sum + parts.gpuHours, 0);
  draw('waits', briefs.length > 0 && [
    h('header', h('h2', 'Waiting for parts or hands'), h('span.dim', `${count(briefs.length, 'machine')}, ${count(hours, 'GPU-hour')} so far; longest wait first`)),
    shown.map(({node, attention, parts}) => h('div.row.wait', {'data-node': node},
      h('span', mark(attention), nodeLink(node)),
      h('span.dim', {title: parts.fault}, parts.fault),
      h('p', {class: parts.keeper === 'Nobody' && 'untaken'}, keeping[node]),
      h('span.number', duration(between(parts.since, at)), h('span.dim', ' · ' + count(parts.gpuHours, 'GPU-hour'))))),
    more,
  ]);
}

function drawPlans(briefs) {
  draw('plans',
    h('header', h('h2', 'Other plans and faults'), briefs.length > 0 && legend()),
    !briefs.length && h('p.empty', state.search ? 'None matches the search.' : 'There are none.'),
    ['Working', 'Waiting', 'Held', 'Noted'].map((attention) => {
      const [shown, more] = some(attention, briefs.filter((brief) => brief.attention === attention), 5);
      return [shown.map(row), more];
    }));
}

function row(brief) {
  const plan = planOf(brief);
  return h('div.row', {'data-node': brief.node},
    h('span', mark(brief.attention), nodeLink(brief.node)),
    h('span.dim', {title: brief.fault}, brief.fault),
    h('span', reason(brief), brief.since && h('span.dim', ' for ' + age(brief))),
    plan ? bar(plan) : h('span.dim', 'no plan'));
}
