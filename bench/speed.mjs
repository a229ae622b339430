// The benchmarks. Name some to run only those: node bench/speed.mjs form size
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import {
  binary,
  launch,
  median,
  peakOf,
  range,
  ratio,
  site,
  sleep,
  timed,
  medianOf,
  until,
  Workspace,
} from './lib.mjs';
import { batch, tasks } from './real.mjs';
import { click, fill, open, perform, see } from './steps.mjs';

/** A person's pauses, in which the recorder does its idle work. */
const PACE_MS = { start: 1000, click: 250, key: 150 };
/** The latency of a distant server. */
const PICTURE_MS = 100;

/** A table that brings a page to about this many elements. */
const fillerTable = (elements) =>
  `<table>${range(Math.round(elements / 5))
    .map((row) => `<tr><td><a href=/${row}>Item ${row}</a><td>Bin ${row % 9}<td>${row} kg`)
    .join('')}</table>`;
const form = (label, elements) =>
  '<h1>Order</h1><form method=post action=/save><label>Customer <input name=c></label>' +
  `<button>${label}</button></form>${fillerTable(elements)}`;
const ORDER = [{ fill: 'textbox "Customer"', with: 'Acme' }, { click: 'button "Save"' }];
const saved = (request) => request.method === 'POST' && '<h1>Saved</h1>';

async function order(page) {
  await page.locator('input').click();
  await page.keyboard.type('Acme');
  await page.locator('button').click();
  await page.locator('h1', { hasText: 'Saved' }).waitFor();
}

/** Times what a hit does, on a page that has loaded. */
const playwrightsClick = (url) =>
  onPage(url, (page) =>
    timed(async () => {
      await page.getByRole('button', { name: 'Save' }).click();
      await page.getByText('Saved').waitFor();
    }),
  );

/** Times the reading of a link in fifty rows from all over a table. All rows would take an hour. */
const playwrightsRow = (url, count) =>
  onPage(url, async (page) => {
    const rows = range(50).map((share) => page.getByRole('row').nth((share * count) / 50));
    const read = async () => {
      for (const row of rows) await row.getByRole('link').getAttribute('href');
    };
    return +((await timed(read)) / rows.length).toFixed(1);
  });

async function onPage(url, work) {
  const browser = await launch();
  const page = await browser.newPage();
  await page.goto(url);
  const result = await work(page);
  await browser.close();
  return result;
}

const benchmarks = {
  /**
   * Ten pages of eight fields and a button, beside Playwright with the locators that its recorder
   * writes, and with CSS. A step is timed at the server.
   */
  async form() {
    const pages = 10;
    const fields = (page) => range(8).map((field) => `Field ${page}-${field}`);
    const { url, posts } = await site((request) => {
      const page = Number(request.url.slice(1));
      if (page === pages) return '<h1>Done</h1>';
      const field = (name) => `<p><label>${name} <input name="${name}"></label>`;
      return (
        `<h1>Page ${page}</h1><form method=post action=/${page + 1}>` +
        `${fields(page).map(field).join('')}<button>Next</button></form>${fillerTable(1000)}`
      );
    });
    const stepsOn = (page) => [
      ...fields(page).map((name) => fill(name, name)),
      click('button', 'Next'),
    ];
    const steps = [open(url), ...range(pages).flatMap(stepsOn), see('Done')];
    const byCss = (step) => ({ ...step, css: step.text ? `[name="${step.name}"]` : 'button' });

    const workspace = new Workspace();
    await workspace.record('job', url, (page) => perform(page, steps, PACE_MS.key));
    const expected = posts.splice(0).map(({ body }) => body);

    async function measure(play) {
      const whole = await timed(play);
      const sent = posts.splice(0);
      assert.deepEqual(
        sent.map(({ body }) => body),
        expected,
      );
      return { whole, step: (sent.at(-1).at - sent[0].at) / ((pages - 1) * stepsOn(0).length) };
    }

    const sides = {
      retread: () => workspace.run('job'),
      Playwright: () => workspace.playwright(steps),
      'Playwright, CSS': () => workspace.playwright(steps.map(byCss)),
    };
    const samples = Object.fromEntries(Object.keys(sides).map((name) => [name, []]));
    for (let round = 0; round < 5; round++) {
      for (const [name, play] of Object.entries(sides)) samples[name].push(await measure(play));
    }

    const of = (name, part) => median(samples[name].map((sample) => sample[part]));
    const resultOf = (name) => ({
      'ms a step': +of(name, 'step').toFixed(1),
      'step ratio': ratio(of(name, 'step'), of('retread', 'step')),
      'process, ms': Math.round(of(name, 'whole')),
      'process ratio': ratio(of(name, 'whole'), of('retread', 'whole')),
    });
    const results = Object.fromEntries(Object.keys(sides).map((name) => [name, resultOf(name)]));

    // A shell starts the fifty, so that Node's own cost of starting a process is left out.
    async function check() {
      const script = 'for each in $(seq 50); do "$0" check job; done';
      const options = { cwd: workspace.folder, stdio: 'ignore' };
      return (await timed(() => execFileSync('sh', ['-c', script, binary], options))) / 50;
    }
    results.retread['peak MB'] = await peakOf(workspace.start('run', 'job'));
    results.retread['check, ms'] = await medianOf(5, check);
    return results;
  },

  tasks,
  batch,

  /** A hit, a heal and a snapshot as the page grows, and what recording adds to an input event. */
  async size() {
    const results = {};
    for (const elements of [1000, 10_000, 100_000]) {
      let label = 'Save';
      const { url } = await site((request) => saved(request) || form(label, elements));
      const workspace = new Workspace();
      await workspace.record('job', url, order);
      const hit = await medianOf(3, async () => (await workspace.run('job')).steps[2].ms);

      label = 'Save order';
      const heal = await medianOf(3, async () => {
        rmSync(`${workspace.folder}/cache`, { recursive: true, force: true });
        return (await workspace.run('job')).steps[2].ms;
      });

      const tools = await workspace.tools();
      await tools.call('browser_visit', { url });
      results[elements] = {
        'hit, ms': hit,
        "Playwright's click, ms": await medianOf(3, () => playwrightsClick(url)),
        'heal adds, ms': heal - hit,
        'snapshot, ms': await medianOf(3, () => timed(() => tools.call('browser_snapshot', {}))),
      };
      await tools.close();
    }
    return results;
  },

  /** The time from an input event's start to the page's listener, which follows the recorder's. */
  async recording() {
    const probe = `<script>
      delays = {};
      function note({ type, target, key = '', timeStamp }) {
        const name = [type, target.localName, key].join(' ');
        (delays[name] ??= []).push(performance.now() - timeStamp);
      }
      for (const type of ['pointerdown', 'keydown']) document.addEventListener(type, note);
      onclick = () => false;
    </script>`;
    const fields = range(9).map((field) => `<label>Field ${field} <input></label>`);
    const { url } = await site(() => probe + fields.join('') + fillerTable(10_000));

    async function delays(page) {
      await sleep(PACE_MS.start);
      for (const index of range(9)) {
        await page.locator('a').nth(index).click();
        await sleep(PACE_MS.click);
        await page.locator('input').nth(index).click();
        await sleep(PACE_MS.click);
        await page.keyboard.type('abc', { delay: PACE_MS.key });
      }
      return page.evaluate('delays');
    }

    const bare = await onPage(url, delays);
    const recorded = await new Workspace().record('job', url, delays);
    return Object.fromEntries(
      Object.keys(bare).map((type) => [
        `${type} adds, ms`,
        +(median(recorded[type]) - median(bare[type])).toFixed(1),
      ]),
    );
  },

  /** From a slot to the run's first request on a warm browser, and runs a minute. */
  async daemon() {
    const speed = 30;
    const asked = [];
    const results = {};
    const { url, posts } = await site((request) => {
      if (request.method === 'POST') return saved(request);
      asked.push(Date.now());
      return form('Save', 0);
    });

    const began = Date.now();
    const workspace = new Workspace({
      RETREAD_CLOCK: `${new Date(began).toISOString()},2031-01-01T00:00:00Z,${speed}`,
    });
    workspace.routine('job', [{ open: url }, ...ORDER], { schedule: '* * * * *' });
    const daemon = workspace.start('daemon');
    await until(() => asked.length > 7);
    daemon.child.kill();
    await daemon.ended;
    results['warm start, ms'] = median(
      asked.slice(1).map((time) => (time - began) % (60_000 / speed)),
    );

    workspace.routine('rows', [{ open: url }, { ...ORDER[0], with: '${customer}' }, ORDER[1]], {
      inputs: { customer: null },
    });
    workspace.write('rows.csv', ['customer', ...range(40)].join('\n'));
    for (const jobs of [1, 2, 4]) {
      posts.length = 0;
      const flags = ['--each', 'rows.csv', '--restart', '--jobs', String(jobs)];
      const ms = await timed(() => workspace.run('rows', ...flags));
      results[`runs a minute, ${jobs} at once`] = Math.round((40 * 60_000) / ms);
      assert.equal(posts.length, 40);
    }
    return results;
  },

  /** A page with sixty pictures of 300 kB, each 100 ms away. */
  async media() {
    let bytes = 0;
    const picture = randomBytes(300_000);
    const images = range(60).map((index) => `<img src=/${index}.png width=9>`);
    const showForm = `document.body.insertAdjacentHTML('beforeend', '${form('Save', 0)}')`;
    const page = `${images.join('')}<script>onload = () => ${showForm}</script>`;
    const { url } = await site(async (request, response) => {
      if (!request.url.endsWith('.png')) return saved(request) || page;
      await sleep(PICTURE_MS);
      bytes += picture.length;
      return response.end(picture);
    });

    const workspace = new Workspace();
    const results = {};
    workspace.routine('job', [{ open: url }, ...ORDER]);
    for (const flags of [[], ['--skip-media']]) {
      bytes = 0;
      results[flags[0] ?? 'whole'] = {
        ms: await medianOf(3, async () => (await workspace.run('job', ...flags)).ms),
        MB: bytes / 3e6,
      };
    }
    return results;
  },

  /** A table into a CSV, a loop over it, and a file of rows into an API. */
  async rows() {
    const results = {};
    for (const count of [1000, 10_000]) {
      const { url, posts } = await site((request) => saved(request) || fillerTable(5 * count));
      const workspace = new Workspace();
      workspace.routine('table', [
        { open: url },
        { read: 'table', as: 'all' },
        { save: 'table.csv', from: 'all', key: '1' },
      ]);
      workspace.routine('loop', [
        { open: url },
        { for_each: 'row', steps: [{ read: 'link', attribute: 'href', as: 'to' }] },
      ]);
      workspace.routine('each', [{ http: url, form: { id: '${id}' } }], { inputs: { id: null } });
      workspace.write('rows.csv', ['id', ...range(count)].join('\n'));

      for (const words of [['table'], ['loop'], ['each', '--each', 'rows.csv']]) {
        const result = {};
        results[`${words[0]}, ${count}`] = result;
        result.ms = Math.round(
          await timed(async () => {
            result['peak MB'] = await peakOf(workspace.start('run', ...words));
          }),
        );
        result['ms a row'] = +(result.ms / count).toFixed(2);
      }
      assert.equal(posts.length, count);
      results[`Playwright's loop, ${count}`] = { 'ms a row': await playwrightsRow(url, count) };
    }
    return results;
  },

  /** From entering the address to the last routine's row, with 200 routines and 20,000 runs. */
  async dashboard() {
    const { url } = await site((request) => saved(request) || form('Save', 100));
    const workspace = new Workspace({ RETREAD_UI_TOKEN: 'token' });
    await workspace.record('job', url, order);
    await workspace.run('job');
    const routine = workspace.read('routines/job.yaml');
    const [entry] = JSON.parse(await workspace.retread('history', '--json'));

    for (const name of range(199)
      .map((number) => `job-${number + 100}`)
      .concat('job')) {
      workspace.write(`routines/${name}.yaml`, routine);
      mkdirSync(`${workspace.folder}/runs/history/${name}`, { recursive: true });
      for (const id of range(100).map((number) => `${entry.id}${number}`)) {
        const copy = JSON.stringify({ ...entry, id, routine: name });
        workspace.write(`runs/history/${name}/${id}.json`, copy);
      }
    }

    const browser = await launch();
    const opening = { 'at its start, ms': [], 'later, ms': [] };
    for (let round = 0; round < 5; round++) {
      const pages = [await browser.newPage(), await browser.newPage()];
      const ui = workspace.start('ui', '--port', '0');
      await until(() => ui.said.includes('#'));
      const address = ui.said.match(/http\S+#/)[0];

      for (const [index, times] of Object.values(opening).entries()) {
        const open = async () => {
          await pages[index].goto(`${address}token`);
          await pages[index].waitForFunction(() => document.getElementById('routine job-298'));
        };
        times.push(await timed(open));
        await pages[index].close();
      }
      ui.child.kill();
      await ui.ended;
    }
    await browser.close();

    const medians = Object.entries(opening).map(([name, ms]) => [name, Math.round(median(ms))]);
    const inbox = await medianOf(5, () => timed(() => workspace.retread('inbox')));
    return { ...Object.fromEntries(medians), 'retread inbox, ms': inbox };
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks)) {
  console.log(name);
  console.table(await benchmarks[name]());
}
