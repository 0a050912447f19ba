// A node's GPUs and links, with those that have a fault marked.
import {h} from './dom.js';
import {count} from './format.js';

const looks = {Sound: 'Idle', Faulty: 'NeedsPerson', Unchecked: 'Away'};
const says = {Sound: 'no fault', Faulty: 'faulty', Unchecked: 'not checked'};

function tile(c) {
  return h('li.tile', {class: looks[c.state], title: [c.name, c.detail, c.address, c.uuid, c.serial && 'serial ' + c.serial, ...(c.pods ?? [])].filter(Boolean).join('\n')},
    h('b', h('i.mark', {class: looks[c.state]}), c.name), h('small', says[c.state]));
}

/** A technician needs all that names the part, as text to copy. */
function particulars(c) {
  return h('div.faulty',
    h('p', h('b', c.name), ' has ', c.faults.join(', ')),
    h('p.dim', [c.address, c.uuid, c.serial && 'serial ' + c.serial].filter(Boolean).join(' · ')),
    c.pods && h('p.dim', 'used by ', c.pods.join(', ')));
}

function group(noun, components) {
  const details = [...new Set(components.map((c) => c.detail).filter(Boolean))];
  return components.length > 0 && [
    h('p.dim', [count(components.length, noun), ...details].join(' · ')),
    h('ul.tiles', components.map(tile)),
    components.filter((c) => c.faults).map(particulars),
  ];
}

const nouns = {gpu: 'GPU', nic: 'link'};

export function hardware({components = [], doubts = []}) {
  const nounOf = ({kind}) => (Object.hasOwn(nouns, kind) ? nouns[kind] : 'other device');
  return [
    ['GPU', 'link', 'other device'].map((noun) => group(noun, components.filter((c) => nounOf(c) === noun))),
    doubts.map((doubt) => h('p.note', doubt)),
  ];
}
