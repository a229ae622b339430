// Scheduled runs over 20 routines on a fast clock, with the browser and the daemon killed at
// random.
// node bench/soak.mjs [RUNS]
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { median, memoryOf, range, site, sleep, until, Workspace } from './lib.mjs';

const RUNS = Number(process.argv[2] ?? 1000);
const ROUTINES = 20;
/** How much faster than real time the clock runs. */
const SPEED = 30;
const EVERY_MINUTES = 5;
/** How often something may be killed. */
const TICK_MS = 1000;
/** Long enough, on the fast clock, for each routine to miss two slots. */
const DOWNTIME_MS = 25_000;
/** How long the browsers get to follow the daemon out. */
const EXIT_MS = 10_000;

const { url, posts } = await site((request) =>
  request.method === 'POST'
    ? '<h1>Saved</h1>'
    : `<form method=post action=${request.url}><input aria-label=Note><button>Save</button></form>`,
);
const workspace = new Workspace({
  RETREAD_CLOCK: `${new Date().toISOString()},2031-01-01T00:00:30Z,${SPEED}`,
  TZ: 'UTC',
  RETREAD_CONFIG: 'config.yaml',
});
workspace.write('config.yaml', 'history: { runs: 100000 }');
// Its browsers are known by where they keep their data.
workspace.env.TMPDIR = workspace.folder;
for (const index of range(ROUTINES)) {
  workspace.routine(
    `job${index}`,
    [{ open: `${url}/job${index}` }, { fill: 'textbox', with: 'x' }, { click: 'button' }],
    { schedule: `${index % EVERY_MINUTES}/${EVERY_MINUTES} * * * *` },
  );
}

/** The processes of this workspace's browsers. */
const browsers = () =>
  execFileSync('ps', ['-ww', '-eo', 'pid=,args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(`--user-data-dir=${workspace.folder}`));

// A seeded generator, so that a soak can be repeated.
let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

let daemon = workspace.start('daemon');
const kills = { daemon: 0, browser: 0 };
const memory = [];
while (posts.length < RUNS) {
  await sleep(TICK_MS);
  // The daemon lives through the second half, so that a leak would show.
  const late = posts.length > RUNS / 2;
  if (late) memory.push(memoryOf(daemon.child.pid));

  const chance = random();
  if (chance < 0.06 && !late) {
    daemon.child.kill('SIGKILL');
    await daemon.ended;
    await sleep(random() < 0.15 ? DOWNTIME_MS : 0);
    daemon = workspace.start('daemon');
    kills.daemon += 1;
  } else if (chance > 0.96) {
    const main = browsers().find((line) => !line.includes('--type=') && !line.includes('/bin/sh'));
    if (main) {
      process.kill(parseInt(main), 'SIGKILL');
      kills.browser += 1;
    }
  }
}

daemon.child.kill('SIGTERM');
await daemon.ended;
await Promise.race([until(() => !browsers().length), sleep(EXIT_MS, null, { ref: false })]);

const entries = JSON.parse(await workspace.retread('history', '--json', '--limit', '1000000'));
const states = {};
for (const { state, slots } of entries)
  states[state] = (states[state] ?? 0) + (state === 'missed' ? slots.count : 1);

function assertEachSlotHasOneEntry(name, own) {
  const spans = own
    .filter(({ attempt }) => attempt === 1)
    .map(({ slots }) => slots)
    .sort((a, b) => a.first.localeCompare(b.first));
  for (let index = 1; index < spans.length; index++) {
    const gap = Date.parse(spans[index].first) - Date.parse(spans[index - 1].last);
    assert.equal(gap, EVERY_MINUTES * 60_000, `${name}: a slot has no entry, or two`);
  }
}

function assertEachSlotSentAtMostOnce(name, own) {
  const sending = own.filter(({ report }) => report.changed_data);
  const slots = new Set(sending.map((entry) => entry.slots.first));
  assert.equal(slots.size, sending.length, `${name}: two attempts at one slot changed data`);

  const passed = own.filter(({ state }) => state === 'passed').length;
  const received = posts.filter(({ path }) => path === `/${name}`).length;
  assert.ok(received >= passed && received <= sending.length, `${name}: ${received} submissions`);
}

for (const name of range(ROUTINES).map((index) => `job${index}`)) {
  const own = entries.filter(({ routine }) => routine === name);
  assertEachSlotHasOneEntry(name, own);
  assertEachSlotSentAtMostOnce(name, own);
}
assert.deepEqual([browsers(), states.running], [[], undefined]);

const quarter = memory.length >> 2;
console.log({
  submissions: posts.length,
  kills,
  states,
  'MB in the second half': {
    early: median(memory.slice(0, quarter + 1)),
    late: median(memory.slice(-quarter - 1)),
    most: Math.max(...memory),
  },
});
