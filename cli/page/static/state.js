/** state is all that the page is drawn from. */
export const state = {
  // The server's last answers.
  fleet: null,
  report: null,
  node: null,
  // Why the server doesn't answer, and when it last did.
  failure: '',
  heardAt: 0,
  // What the reader has chosen.
  selected: '',
  search: '',
  since: '30d',
  opened: new Map(),
  copied: '',
};
