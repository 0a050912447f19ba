// What the search box finds. The lists and the map ask the same question, so they agree.
import {reason} from './format.js';
import {state} from './state.js';

export const matches = (...fields) => fields.some((field) => field?.toLowerCase().includes(state.search));

/** finder returns a test of a node's name. */
export function finder() {
  const {fleet, search} = state;
  if (!search) return () => true;
  const found = new Set();
  for (const {pool, groups, probation} of fleet.map) {
    for (const {hyperNode, nodes} of groups) {
      const whole = matches(pool, hyperNode);
      for (const name of nodes) if (whole || matches(name)) found.add(name);
    }
    if (search.length > 3 && 'probation'.startsWith(search)) probation?.forEach((name) => found.add(name));
  }
  for (const b of fleet.nodes) {
    if (matches(b.node, b.pool, b.fault, b.reason, reason(b), b.parts?.who, b.parts?.assignee, b.parts?.ticket)) found.add(b.node);
  }
  return (name) => found.has(name);
}
