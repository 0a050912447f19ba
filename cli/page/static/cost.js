// What faults have cost, as report tells it.
import {draw, h} from './dom.js';
import {count, duration, number} from './format.js';
import {nodeLink, notes, some, table} from './parts.js';
import {state} from './state.js';
import {waterfall} from './timeline.js';

export function drawCost() {
  const {report, since} = state;
  if (!report) return;
  const {total} = report;
  const figure = (value, words) => h('div', h('b', value), h('span.dim', words));
  const median = ({recovery}) => (recovery.count ? duration(recovery.medianSeconds) : '–');
  const hours = ({gpuHours}) => number(gpuHours.outOfService, 1);
  draw('cost',
    h('header', h('h2', 'What faults have cost'), h('div.choice', ['24h', '7d', '30d', '90d'].map((length) =>
      h('button', {type: 'button', 'data-since': length, 'aria-pressed': String(length === since)}, length)))),
    notes(report.gaps),
    report.faults.length ? h('div.figures',
      figure(hours(total), `GPU-hours out of service, and ${number(total.gpuHours.beforeCordon, 1)} faulty before the cordon`),
      figure(number(total.plans), `${total.plans === 1 ? 'plan' : 'plans'}; ${number(total.open)} still open, ${number(total.neededPerson)} waited on a person`),
      figure(median(total), 'median time to recover'), figure(total.recovery.count ? duration(total.recovery.p90Seconds) : '–', '90th percentile'),
    ) : h('p.empty', 'No plan ran in this period.'),
    total.open > 0 && h('p.dim.open', `The GPU-hours count ${count(total.open, 'open plan')} up to now. The times to recover count only plans that have ended.`),
    report.split.length > 0 && [
      h('h3', `The mean recovery takes ${duration(total.recovery.meanSeconds)}`),
      waterfall(report.split.map((share) => ({...share, seconds: share.meanSeconds}))),
    ],
    list('Faults', report.faults, [
      ['Fault', (t) => t.name], ['Plans', (t) => number(t.plans), '.number'], ['Open', (t) => number(t.open), '.number.minor'],
      ['Machines', (t) => number(t.machines), '.number.minor'], ['Failed', (t) => number(t.failed), '.number.minor'],
      ['Median', median, '.number.minor'], ['GPU-hours', hours, '.number'],
    ]),
    list('Repeat offenders', report.offenders, [
      ['Node', (o) => o.nodes.map((name) => h('div', nodeLink(name)))], ['Machine', (o) => o.machine, '.minor'], ['Faults', (o) => o.faults.join(', '), '.minor'],
      ['Times', (o) => number(o.times), '.number'], ['GPU-hours', hours, '.number'],
    ]),
    list('What Enforce would have done', report.observed, [
      ['Fault', (o) => o.fault], ['Repair', (o) => o.action], ['Times', (o) => number(o.times), '.number'], ['Machines', (o) => number(o.machines), '.number.minor'],
    ]));
}

function list(title, items, columns) {
  const [shown, more] = some(title, items, 5);
  return items.length > 0 && [h('h3', title), table(columns, shown), more];
}
