// Makes docs/images/demo.gif from a real recording and real runs on the practice site.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import gifenc from 'gifenc';
import { PNG } from 'pngjs';
import { launch, until, Workspace } from './lib.mjs';

const OUTPUT = 'docs/images/demo.gif';
const SITE = 'http://127.0.0.1:8123';
const PASSWORD = 'open-sesame-42';
const SIZE = { width: 1100, height: 470 };
/** The site's window, which is shown at 70%. */
const VIEWPORT = { width: 800, height: 580 };
const HOLD_MS = { short: 900, long: 2600 };
/** The recorder prints a step once it has seen its effect. */
const STEP_PRINTED_WITHIN_MS = 900;

const LAYOUT = `<style>
  body { margin: 0; display: grid; grid-template: 52px 1fr / 560px 1fr; gap: 0 12px; height: 458px;
    padding: 0 12px; background: #f3f4f6; font: 18px sans-serif; color: #111827 }
  h1 { grid-column: 1 / 3; margin: auto 0; font-size: inherit }
  div, pre { margin: 0; border-radius: 6px; overflow: hidden }
  div { background: white no-repeat top / 100%; outline: 1px solid #d1d5db }
  pre { padding: 12px; background: #111827; color: #e5e7eb; font: 13px/1.5 monospace; white-space: pre-wrap }
  </style><h1></h1><div></div><pre></pre>`;

const workspace = new Workspace({ RETREAD_SECRET_PASSWORD: PASSWORD, NO_COLOR: '1' });
const frames = [];

const pictureOf = async (page) =>
  `data:image/png;base64,${(await page.screenshot()).toString('base64')}`;

async function withSite(flags, work) {
  const server = workspace.start('demo', '--serve', ...flags);
  try {
    await until(() => fetch(SITE).then(Boolean, () => false));
    await work();
  } finally {
    server.child.kill();
    await server.ended;
  }
}

async function signIn(page, email = 'Email') {
  await page.getByLabel(email).click();
  await page.keyboard.type('demo@example.com');
  await page.getByLabel('Password').click();
  await page.keyboard.type(PASSWORD);
}

function record() {
  async function perform(page, recorder) {
    await page.setViewportSize(VIEWPORT);
    async function show(ms = HOLD_MS.short) {
      await sleep(STEP_PRINTED_WITHIN_MS);
      const terminal = `$ retread record ${SITE} -o routines/approve.yaml\n${recorder.said}`;
      const title = '1. Record: do the job once';
      frames.push({ title, picture: await pictureOf(page), terminal, ms });
    }

    await show();
    await signIn(page);
    await show();
    await page.getByRole('button', { name: 'Sign in' }).click();
    await show();
    await page.getByRole('row', { name: 'INV-2032' }).getByText('Approve').click();
    await show(HOLD_MS.long);
  }

  const flags = ['--no-toolbar', '--viewport', `${VIEWPORT.width}x${VIEWPORT.height}`];
  return workspace.record('approve', SITE, perform, flags);
}

/** Runs the routine, and gives what it printed. */
async function replay() {
  const running = workspace.start('run', 'approve');
  running.child.stdout.resume();
  if ((await running.ended) !== 0) throw new Error(running.said);
  return `$ retread run approve\n${running.said}`;
}

async function showRedesign(page) {
  await page.goto(SITE);
  await signIn(page, 'Work email');
  await page.getByRole('button', { name: 'Log in' }).click();
  await page.getByText('INV-2032').waitFor();

  const title = '3. The site is redesigned: cards for rows, another order, other words';
  frames.push({ title, picture: await pictureOf(page), terminal: '$', ms: HOLD_MS.long });
}

/** The pictures are those of the run's own report, with each healed element outlined. */
async function showHeals() {
  const terminal = await replay();
  const [entry] = JSON.parse(await workspace.retread('history', '--json'));
  const report = workspace.read(`runs/history/approve/${entry.id}.html`);

  const title = '4. Heal: it finds each target again, proves it and caches it';
  for (const picture of new Set(report.match(/data:image\/jpeg;base64,[\w+/=]+/g))) {
    frames.push({ title, picture, terminal, ms: HOLD_MS.long });
  }
}

async function showReplay(title) {
  frames.push({ ...frames.at(-1), title, terminal: await replay(), ms: HOLD_MS.long });
}

async function encode(page) {
  const gif = gifenc.GIFEncoder();
  await page.setViewportSize(SIZE);
  await page.setContent(LAYOUT);

  for (const frame of frames) {
    await page.evaluate(async ({ title, picture, terminal }) => {
      await Object.assign(new Image(), { src: picture }).decode();
      document.querySelector('h1').textContent = title;
      document.querySelector('div').style.backgroundImage = `url(${picture})`;
      document.querySelector('pre').textContent = terminal;
    }, frame);

    const pixels = new Uint8Array(PNG.sync.read(await page.screenshot()).data);
    const palette = gifenc.quantize(pixels, 128);
    const indexed = gifenc.applyPalette(pixels, palette);
    gif.writeFrame(indexed, SIZE.width, SIZE.height, { palette, delay: frame.ms });
  }
  gif.finish();
  return gif.bytes();
}

const browser = await launch();
await withSite([], async () => {
  await record();
  await showReplay('2. Replay: from cached selectors, with no model');
});
await withSite(['--redesigned'], async () => {
  await showRedesign(await browser.newPage({ viewport: VIEWPORT }));
  await showHeals();
  await showReplay('5. Replay again: the heals come from the cache');
});
fs.writeFileSync(OUTPUT, await encode(await browser.newPage()));
await browser.close();
console.log(`Wrote ${OUTPUT}, with ${frames.length} frames.`);
