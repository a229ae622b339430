// Changes that a page makes on a timer, which no request announces: a debounce, late hydration, a
// step of a wizard.
//
// A change is known to come from a timer by its lateness: how long it came after the last thing
// that could have set a timer. A replay waits for a change that is about as late as the recorded
// one.

/** How much later than recorded a timer may run: a share of its delay, and a fixed time. */
const TIMER_SLACK = { share: 0.25, ms: 100 };
const MOST_TIMER_CAUSES = 200;
const TIMER_SETTING_EVENTS = ['DOMContentLoaded', 'pointerup', 'keydown', 'input'];
/** The length of the chain of timers that is waited for as a page starts up. */
const START_UP_TIMERS = 3;

/**
 * When the latest things happened that can set a timer: input, a reply, the end of parsing.
 * @type {number[]}
 */
const timerCauses = [];
/** When a key press or a value last came in. */
let typedAt = 0;

/** @param {number} at */
function noteTimerCause(at) {
  timerCauses.push(at);
  if (timerCauses.length > MOST_TIMER_CAUSES) timerCauses.shift();
}

/** @param {PerformanceEntryList} entries */
function noteReplies(entries) {
  for (const entry of entries) {
    if (!(entry instanceof PerformanceResourceTiming)) continue;
    const runsScript = /^(fetch|xmlhttprequest|script)$/.test(entry.initiatorType);
    if (runsScript) noteTimerCause(entry.responseEnd);
  }
}

const replyObserver = new PerformanceObserver((list) => noteReplies(list.getEntries()));
let observesReplies = false;

/**
 * How long before `at` the last thing came that could have set a timer.
 * @param {number} at
 */
function latenessOf(at) {
  // Most pages are never asked, so observing starts here. The buffer has the earlier replies.
  if (!observesReplies) {
    replyObserver.observe({ type: 'resource', buffered: true });
    observesReplies = true;
  }
  noteReplies(replyObserver.takeRecords());

  const earlier = timerCauses.filter((cause) => cause <= at);
  return at - Math.max(0, ...earlier);
}

/** @param {Event} event */
function noteEventAsCause(event) {
  // A script's own event is the effect of something else, unless it stands for a step's input.
  const { type, isTrusted } = event;
  if (!isTrusted && !ownEvents.has(event)) return;

  noteTimerCause(performance.now());
  if (type === 'keydown' || type === 'input') typedAt = performance.now();
}

for (const type of TIMER_SETTING_EVENTS) listen(type, noteEventAsCause, true);

/**
 * Before a page's first input, lets the timers run that are already due. Libraries start a page up
 * in a short chain of those, and a busy browser puts input ahead of them. In a sandbox that
 * allows no scripts, no timer ever runs.
 */
async function startUpTimersRan() {
  // eslint-disable-next-line no-restricted-properties -- A media query is no form.
  const mayRunScripts = matchMedia('(scripting: enabled)').matches;
  if (changes.inputs || !mayRunScripts || !document.scripts.length) return;
  for (let link = 0; link < START_UP_TIMERS; link++) await new Promise((done) => setTimeout(done));
}

/**
 * Waits for the timers that the recording showed. All times are in milliseconds.
 * @param {number} debounce The timer that typing set, or 0.
 * @param {number} late The lateness of the page's last change, or 0.
 * @param {number} limit The longest wait for that change.
 */
async function timersRan(debounce, late, limit) {
  const deadline = performance.now() + limit;

  // Timers run in the order of their times, so on a busy machine too this one follows the page's.
  if (debounce) {
    const remaining = typedAt + debounce + TIMER_SLACK.ms - performance.now();
    await new Promise((done) => setTimeout(done, remaining));
  }
  if (!late) return;

  const earliest = late * (1 - TIMER_SLACK.share);
  const latest = late * (1 + TIMER_SLACK.share) + TIMER_SLACK.ms;
  const isOverdue = () => latenessOf(performance.now()) > latest;
  const hasCome = () =>
    changes.last > Math.max(...timerCauses) && latenessOf(changes.last) >= earliest;

  while (!isOverdue() && !hasCome() && performance.now() < deadline) {
    await nextChange(LOOK_AGAIN_MS);
  }
}
