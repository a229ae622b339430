// Changes that a page makes on a timer, which no request announces: a debounce, late hydration, a step of a wizard.

/** How much later than recorded a timer may run. */
const TIMER_SLACK = { share: 0.25, ms: 100 };

/** When the latest things happened that can set a timer going: input, a reply, the end of parsing. @type {number[]} */
const causes = [];

/** @param {number} at */
function noteCause(at) {
  if (causes.push(at) > 200) causes.shift();
}

/** @param {PerformanceEntryList} entries */
function noteReplies(entries) {
  for (const entry of entries) {
    if (
      entry instanceof PerformanceResourceTiming &&
      /^(fetch|xmlhttprequest|script)$/.test(entry.initiatorType)
    )
      noteCause(entry.responseEnd);
  }
}

const replies = new PerformanceObserver((list) => noteReplies(list.getEntries()));
let followsReplies = false;

/** How long before `at` its nearest cause came. @param {number} at */
function latenessOf(at) {
  if (!followsReplies) replies.observe({ type: 'resource', buffered: true });
  followsReplies = true;
  noteReplies(replies.takeRecords());
  return at - Math.max(0, ...causes.filter((cause) => cause <= at));
}

/** When a key or a value last came in. */
let typedAt = 0;

for (const type of ['DOMContentLoaded', 'pointerup', 'keydown', 'input']) {
  listen(
    type,
    () => {
      noteCause(performance.now());
      if (type === 'keydown' || type === 'input') typedAt = performance.now();
    },
    true,
  );
}

/**
 * Waits for the timers that the recording showed.
 * @param {number} debounce The timer that typing set.
 * @param {number} late How long after its cause the page last changed. A change about as late ends the wait.
 * @param {number} limit
 */
async function timersRan(debounce, late, limit) {
  const deadline = performance.now() + limit;
  // Timers run in the order of their times, so on a busy machine too this one follows the page's.
  if (debounce)
    await new Promise((done) => {
      setTimeout(done, typedAt + debounce + TIMER_SLACK.ms - performance.now());
    });
  const came = () =>
    changes.last > Math.max(...causes) &&
    latenessOf(changes.last) >= late * (1 - TIMER_SLACK.share);
  const overdue = () =>
    latenessOf(performance.now()) > late * (1 + TIMER_SLACK.share) + TIMER_SLACK.ms;
  while (late && !overdue() && !came() && performance.now() < deadline)
    await nextChange(LOOK_AGAIN_MS);
}
