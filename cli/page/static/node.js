// One node, as why and history tell it.
import {draw, h} from './dom.js';
import {attentions, between, clock, duration, number, reason} from './format.js';
import {hardware} from './hardware.js';
import {command, local, mark, nodeLink, notes, prose, some} from './parts.js';
import {state} from './state.js';
import {bar, lengthOf, planWaterfall} from './timeline.js';

export function drawNode() {
  const {node, selected} = state;
  document.getElementById('node').hidden = !selected;
  // Until the details come, or if they can't, the last picture of the fleet has the gist.
  const brief = node ? node.why : state.fleet?.nodes.find((b) => b.node === selected);
  draw('node',
    h('header', h('h2', selected),
      brief && h('span.pill', {class: brief.attention}, attentions[brief.attention]),
      node?.why?.memory?.probationUntil && brief.attention === 'Idle' && h('span.pill.Waiting', 'On probation'),
      h('a.close', {href: '#', 'aria-label': 'Close', title: 'Close (Esc)'}, '×')),
    node?.refusal && h('p.empty', node.refusal),
    node?.why && details(node),
    selected && !node && gist(brief));
}

function gist(brief) {
  if (!state.failure) return h('p.empty', 'Loading');
  return [
    brief && [h('p.dim', [brief.fault, reason(brief)].filter(Boolean).join(' · ')), h('p.lead', local(brief.message))],
    h('p.note', "nodemend doesn't answer, so " + (brief ? 'this is all that the page knows.' : 'there are no details. The last picture shows no fault here.')),
    part('You can', brief?.next?.map((next) => command(next, true))),
  ];
}

const part = (title, ...content) => content.flat(Infinity).some(Boolean) && h('section', h('h3', title), content);

const field = (label, ...lines) => lines.flat().some(Boolean) && [h('dt', label), h('dd', lines.flat().map((line) => line && h('div', typeof line === 'string' ? local(line) : line)))];

const peers = (briefs) => (briefs ?? []).map((b) => h('span', mark(b.attention), nodeLink(b.node), ' ', h('span.dim', reason(b))));

function details({why, remedies, words, hardware: machine, history}) {
  const open = history.plans.find((plan) => !plan.ended && plan.node === why.node);
  const wait = why.wait ?? {};
  const waits = [
    field('Who', why.parts?.keeper !== 'Person' && words.keeping),
    field('Cost', words.cost),
    field('Memory', words.memory),
    field('Pods', (wait.pods ?? []).map((pod) => h('span', h('code', pod.pod), ' ', pod.why)), wait.morePods > 0 && `and ${wait.morePods} more`),
    field('Fuse', words.fuse),
    field('Slots', words.slots, peers(wait.holders)),
    field('Siblings', words.siblings, peers(wait.siblings)),
    field('Until', words.until),
  ];
  return [
    why.reason && why.attention !== 'Idle' && h('p.dim', reason(why), why.since && ' for ' + duration(between(why.since, why.at))),
    h('p.lead', local(why.message)),
    notes(why.cautions),
    waits.some(Boolean) && h('dl', waits),
    part('You can', why.remedy && h('p', prose(why.remedy)),
      remedies?.filter((line) => !why.next?.some((next) => next.line === line)).map((line) => command({line})),
      why.next?.map((next) => command(next, true))),
    part('GPUs and links', hardware(machine)),
    part('Plan', why.plan && why.attention !== 'Held' && steps(why.plan), open && planWaterfall(open)),
    part('Evidence', h('dl',
      words.faults?.map((lines) => field('Fault', lines)),
      field('Policy', words.policy), field('Cloud', words.cloud), field('Node', words.machine))),
    part('Past plans', pastPlans(history)),
    part('Timeline', entries(why)),
  ];
}

function steps(plan) {
  const remark = (step) => (step.needsApproval && 'needs approval') || (step.approvedBy && 'approved by ' + step.approvedBy) || ({Skipped: 'skipped', Stopped: 'stopped'})[step.progress];
  return h('ol.steps', plan.steps.map((step) => h('li', {class: step.progress}, step.name.toLowerCase(), h('small', remark(step)))));
}

function pastPlans(history) {
  const [shown, more] = some('past', history.plans.filter((plan) => plan.ended).reverse(), 5);
  return [notes(history.gaps), shown.map((plan) => h('div.past',
    h('span', h('b', plan.fault ?? 'no fault'), ' ', plan.outcome === 'Observed' ? `observed; would ${plan.action}` : plan.outcome.toLowerCase(),
      plan.node !== history.node ? ` as ${plan.node}` : plan.machine !== history.machine && ', on another machine'),
    h('span.dim', clock(plan.began, history.at), plan.spans && ` · ${duration(lengthOf(plan))} · ${number(plan.gpuHours.outOfService, 1)} GPU-hours`),
    plan.spans && bar(plan))), more];
}

function entries(why) {
  const [shown, more] = some('entries', (why.timeline ?? []).toReversed(), 8);
  return shown.length > 0 && [h('dl.entries', shown.map((entry) => [h('dt', clock(entry.at, why.at)), h('dd', local(entry.message))])), more];
}
