// What the page has heard from the server, and which of its addresses is on show.

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} result The word on its badge.
 * @property {string} trigger
 * @property {string} began
 * @property {number} ms
 * @property {string} summary
 * @property {boolean} is_batch
 * @property {boolean} has_failed_step
 * @property {string[]} settled
 * @property {Record<string, string>} [inputs]
 */

/**
 * @typedef {object} Progress
 * @property {string} id
 * @property {string} words
 * @property {number | null} done From 0 to 1.
 * @property {boolean} is_batch
 * @property {boolean} is_stopping
 */

/**
 * @typedef {object} Routine
 * @property {string} name
 * @property {string | null} goal
 * @property {string | null} problem Why it is invalid.
 * @property {string | null} schedule
 * @property {boolean} paused
 * @property {string | null} next
 * @property {number} needs How many of the inbox's items are about it.
 * @property {boolean} has_uncertain_run
 * @property {string[]} recent The results of its latest runs, newest first.
 * @property {Run | null} last
 * @property {Progress[]} running
 */

/** @typedef {{ routine: string, run: string, result: string, summary: string }} Ending */

/**
 * @typedef {object} Desk
 * @property {string} zone
 * @property {boolean} daemon
 * @property {boolean} is_ending
 * @property {number} item_count
 * @property {import('./inbox.js').Item[]} items
 * @property {Routine[]} routines
 * @property {Ending[]} endings
 * @property {import('./windows.js').WindowView | null} window
 */

export const FIRST_ITEMS = 10;

export const state = {
  desk: /** @type {Desk | null} */ (null),
  /** The routine that the desk was asked for, or null for all. */
  deskOf: /** @type {string | null} */ (null),
  details: /** @type {import('./routine.js').Details | null} */ (null),
  itemsShown: FIRST_ITEMS,
  /** Draws the page from what is known. */
  draw() {},
  /** Asks the server, and then draws. */
  async refresh() {},
};

/** @param {string} name */
export const routineAddress = (name) => `/routines/${encodeURIComponent(name)}`;

/**
 * @param {string} name
 * @param {string} id
 */
export const runAddress = (name, id) => `${routineAddress(name)}/runs/${encodeURIComponent(id)}`;

/** @param {string} address */
export function partsOf(address) {
  const [, name, id] = /^\/routines\/([^/]+)(?:\/runs\/([^/]+))?$/.exec(address) ?? [];
  try {
    return { name: name ? decodeURIComponent(name) : null, id: id ? decodeURIComponent(id) : null };
  } catch {
    return { name: null, id: null };
  }
}

/** The address of the page that is on show. A report lies over the page that it was opened from. */
export function pageAddress() {
  const { name } = partsOf(location.pathname);
  return /** @type {string} */ (
    history.state?.under ?? (name === null ? '/' : routineAddress(name))
  );
}

export const routineOnShow = () => partsOf(pageAddress()).name;

/** @param {string} address */
export async function go(address) {
  const isReport = partsOf(address).id !== null;
  history.pushState(isReport ? { under: pageAddress() } : null, '', address);
  if (!isReport) state.itemsShown = FIRST_ITEMS;
  await state.refresh();

  if (isReport) return;
  scrollTo(0, 0);
  document.getElementById('title')?.focus();
}

/** Has the dashboard's own links change the page without loading it again. */
export function followLinks() {
  addEventListener('popstate', () => state.refresh());
  addEventListener('click', (event) => {
    const link = event.target instanceof Element ? event.target.closest('a') : null;
    const address = link?.getAttribute('href') ?? '';
    const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
    if (wantsNewTab || (address !== '/' && partsOf(address).name === null)) return;

    event.preventDefault();
    if (event.detail <= 1) go(address);
  });
}
