// Whether the picture can be trusted. An old one, or one of a cluster that nobody heals, must not pass for calm.
import {draw, h} from './dom.js';
import {clock, duration} from './format.js';
import {prose} from './parts.js';
import {state} from './state.js';

function judge({fleet, failure, heardAt}) {
  const trouble = failure || fleet?.trouble?.message;
  if (trouble) {
    const age = fleet && duration((Date.now() - heardAt) / 1000 + (fleet.trouble?.seconds ?? 0));
    return {look: 'stale', brief: 'Not live', words: [age && h('b', `This picture is ${age} old. `), prose(trouble)]};
  }
  // The command has its button below.
  const words = fleet.healer?.message?.replace(/: see `.*/, '.');
  switch (fleet.healer?.state) {
    case 'Absent': return {look: 'stale', brief: 'No healer', words};
    case 'Unknown': return {look: 'unsure', brief: 'Healer unknown', words};
    default: return {look: 'live', brief: 'Live', at: clock(fleet.at, fleet.at)};
  }
}

let told = 'Live';

export function drawPulse() {
  const {fleet, failure} = state;
  if (!fleet && !failure) return;
  const {look, brief, words, at} = judge(state);
  document.body.className = look;
  draw('trouble', words);
  draw('pulse', brief, at && h('span.minor', ' · ' + at));
  const needed = neededCount(fleet);
  const lead = look === 'stale' ? `(${brief}) ` : needed > 0 && `(${needed}) `;
  document.title = (lead || '') + 'nodemend' + (fleet ? ': ' + fleet.cluster : '');
  // The banner changes each second, which is too often to be read aloud.
  if (brief !== told) draw('spoken', told = brief);
}

export const neededCount = (fleet) => (fleet?.nodes.filter((brief) => brief.attention === 'NeedsPerson').length ?? 0) + (fleet?.poolNeeds?.length ?? 0);
