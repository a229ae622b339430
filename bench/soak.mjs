// Scheduled runs over 20 routines on a fast clock, with the browser and the daemon killed at random: node bench/soak.mjs [RUNS]
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { median, memoryOf, range, site, sleep, until, workspace } from './lib.mjs';

const [RUNS, ROUTINES, SPEED, EVERY_MINUTES] = [Number(process.argv[2] ?? 1000), 20, 30, 5];
const { url, posts } = await site((request) =>
  request.method === 'POST'
    ? '<h1>Saved</h1>'
    : `<form method=post action=${request.url}><input aria-label=Note><button>Save</button></form>`,
);
const desk = workspace({
  RETREAD_CLOCK: `${new Date().toISOString()},2031-01-01T00:00:30Z,${SPEED}`,
  TZ: 'UTC',
  RETREAD_CONFIG: 'config.yaml',
});
desk.write('config.yaml', 'history: { runs: 100000 }');
for (const index of range(ROUTINES)) {
  desk.routine(
    `job${index}`,
    [{ open: `${url}/job${index}` }, { fill: 'textbox', with: 'x' }, { click: 'button' }],
    { schedule: `${index % EVERY_MINUTES}/${EVERY_MINUTES} * * * *` },
  );
}

/** The processes of this workspace's browsers. */
const browsers = () =>
  execFileSync('ps', ['-ww', '-eo', 'pid=,args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(`--user-data-dir=${desk.folder}`));
let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

let daemon = desk.start('daemon');
const [kills, memory] = [{ daemon: 0, browser: 0 }, []];
while (posts.length < RUNS) {
  await sleep(1000);
  // The daemon lives through the second half, so that a leak would show.
  const [late, chance] = [posts.length > RUNS / 2, random()];
  if (late) memory.push(memoryOf(daemon.child.pid));
  if (chance < 0.06 && !late) {
    daemon.child.kill('SIGKILL');
    await daemon.ended;
    await sleep(random() < 0.15 ? 25_000 : 0);
    daemon = desk.start('daemon');
    kills.daemon += 1;
  } else if (chance > 0.96) {
    const main = browsers().find((line) => !line.includes('--type=') && !line.includes('/bin/sh'));
    kills.browser += Number(!!main && process.kill(parseInt(main), 'SIGKILL'));
  }
}
daemon.child.kill('SIGTERM');
await daemon.ended;
await Promise.race([until(() => !browsers().length), sleep(10_000, null, { ref: false })]);

const entries = JSON.parse(await desk.retread('history', '--json', '--limit', '1000000'));
const states = {};
for (const { state, slots } of entries)
  states[state] = (states[state] ?? 0) + (state === 'missed' ? slots.count : 1);
for (const name of range(ROUTINES).map((index) => `job${index}`)) {
  const own = entries.filter(({ routine }) => routine === name);
  const firsts = own
    .filter(({ attempt }) => attempt === 1)
    .map(({ slots }) => slots)
    .sort((a, b) => a.first.localeCompare(b.first));
  firsts
    .slice(1)
    .forEach(({ first }, index) =>
      assert.equal(
        Date.parse(first) - Date.parse(firsts[index].last),
        EVERY_MINUTES * 60_000,
        `${name}: a slot has no entry, or two`,
      ),
    );
  const sending = own.filter(({ report }) => report.changed_data);
  assert.equal(
    new Set(sending.map(({ slots }) => slots.first)).size,
    sending.length,
    `${name}: two attempts at one slot changed data`,
  );
  const received = posts.filter(({ path }) => path === `/${name}`).length;
  assert.ok(
    received >= own.filter(({ state }) => state === 'passed').length && received <= sending.length,
    `${name}: ${received} submissions`,
  );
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
