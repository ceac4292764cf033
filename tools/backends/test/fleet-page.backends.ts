import { isAscii } from 'node:buffer';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer, get } from 'node:http';
import { join } from 'node:path';
import { ROOT, scratchPaths, startProgram } from '@warpwatch/testing';
import { openPage, startChromium } from './chromium';
import { range, startFleet, windowsOf } from './page-fleet';

const scratch = scratchPaths(afterAll);
const HOSTILE = `</script><img src=x onerror=alert(1)>"'&cluster=x#$(echo x)`;
const DASH = '\u2013';

let browser;
const closers = [];
beforeAll(async () => (browser = await startChromium()));
afterEach(async () => {
  jest.restoreAllMocks();
  for (const close of closers.splice(0).reverse()) await close();
});
afterAll(() => browser?.close());

async function serve(windows, options = {}) {
  const fleet = await startFleet(windows, options);
  closers.push(() => fleet.close());
  return fleet;
}

async function open(url, options = {}) {
  const opened = await openPage(browser, url, options);
  closers.push(() => opened.page.close());
  return opened;
}

/** Six minutes, so each GPU has 0.1 hours. */
const office = () =>
  [
    { node: 'n0', gpuUuid: 'GPU-0', job: 'train', busy: 0.9, kernel: 'gemm' },
    { node: 'n0', gpuUuid: 'GPU-1', job: 'train', busy: 0.7, kernel: 'gemm', rank: 1 },
    { node: 'n1', gpuUuid: 'GPU-2', job: 'notebook' },
    { node: 'n1', gpuUuid: 'GPU-3' },
    { node: 'n1', gpuUuid: 'GPU-4', unknown: 1 },
  ].flatMap((gpu) => windowsOf(gpu, 36));

const panel = (page, name) => page.getByRole('region', { name });
const sees = (scope, text) => scope.getByText(text).first().waitFor();

/** Refreshes it as when its tab is shown again, which saves waiting for the timers. */
async function becomes(page, text) {
  const timer = await page.evaluate(() => {
    const refresh = () => document.dispatchEvent(new Event('visibilitychange'));
    return (refresh(), setInterval(refresh, 1500));
  });
  await sees(page, text);
  await page.evaluate((it) => clearInterval(it), timer);
}

async function textsOf(locator) {
  await locator.first().waitFor();
  return (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
}
const tilesOf = (page) => textsOf(page.locator('.tiles .value'));
const rowsOf = (page, name) => textsOf(panel(page, name).locator('tbody tr'));

test("its figures are the API's, behind a prefix, and it asks nobody else", async () => {
  const { url } = await serve(office());
  const proxy = createServer((request, response) => {
    const [, path] = /^\/gpus\/?(.*)/.exec(request.url) ?? [];
    if (path === undefined) return response.writeHead(404).end();
    get(`${url}/${path}`, (it) => it.pipe(response.writeHead(it.statusCode, it.headers)));
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  closers.push(() => (proxy.close(), proxy.closeAllConnections()));
  const base = `http://127.0.0.1:${proxy.address().port}/gpus`;
  const { page, problems, requests } = await open(base);

  const { gpus, hour } = await (await fetch(`${url}/api/v1/fleet`)).json();
  const { utilization, idleGpuHours, idleCost } = hour;
  const tiles = await tilesOf(page);
  expect(tiles).toEqual(['5', '40.0%', DASH, '8 min 24 s', '0.56']);
  expect([gpus, utilization, idleGpuHours * 3600, idleCost]).toEqual(
    [5, 0.4, 504, 0.56].map((it) => expect.closeTo(it, 6)),
  );
  await sees(page, 'leaves out 20.0% unknown');
  expect(await rowsOf(page, 'Who holds idle GPUs')).toEqual([
    'notebook 1 GPU · research · notebook 0.0% 6 min 0 s 0.40',
    'train 2 GPUs · research · train 80.0% 2 min 24 s 0.16',
  ]);
  expect(await textsOf(panel(page, 'Findings').locator('article'))).toEqual([
    expect.stringMatching(/notebook.*idle for 6 min.*idle GPUs 1 .*Next step\. Ask its owner/),
  ]);
  await page.locator('.map').waitFor();
  expect((await textsOf(page.locator('.filters button'))).join()).toBe(
    'working 2,idle 1,stuck 0,free 1,unknown 1,stale 0',
  );
  const chart = page.getByRole('slider');
  expect(await chart.getAttribute('aria-valuetext')).toBe(
    'The last minute: compute 32.0%, idle 28.0%, free 20.0%, unknown 20.0%',
  );
  for (const key of Array(4).fill('ArrowLeft')) await chart.press(key);
  expect((await textsOf(page.locator('.reading')))[0]).toMatch(`no data compute ${DASH}`);

  await page.getByRole('button', { name: 'Minute' }).click();
  await sees(page, 'of 5 min 0 s in the last minute');
  await page.getByRole('link', { name: 'train' }).click();
  expect(await rowsOf(page, 'Ranks')).toEqual([
    `0 n0 GPU-0 90.0% ${DASH} 90.0% 36.0 s`,
    `1 n0 GPU-1 70.0% ${DASH} 70.0% 108 s`,
  ]);
  expect(await rowsOf(page, 'Longest kernels')).toEqual(['gemm 9 min 36 s 216']);
  await sees(page, `warpwatch capture --job train --cluster east --aggregator ${base}`);
  expect(page.url()).toBe(`${base}#job=train&cluster=east&period=recent`);
  expect(requests.filter((it) => !it.startsWith(base))).toEqual([]);
  expect(problems).toEqual([]);
});

test('hostile names stay text, in the page, its link and the command, on a narrow screen', async () => {
  const long = HOSTILE + 'W'.repeat(150);
  const gpu = { node: long, gpuUuid: HOSTILE, job: long, kernel: `${HOSTILE}\u202e`, busy: 0.001 };
  const { url } = await serve(windowsOf(gpu, 36));
  const narrow = { viewport: { width: 360, height: 700 }, colorScheme: 'dark' };
  const fleet = await open(url, narrow);
  await fleet.page.locator('.map .gpu').hover();
  await sees(fleet.page.locator('.details'), long);
  await sees(panel(fleet.page, 'Findings'), HOSTILE);
  const link = await fleet.page.locator('tbody a').getAttribute('href');

  const job = await open(`${url}/${link}`, narrow);
  expect(await textsOf(job.page.locator('.kernels code'))).toEqual([`${HOSTILE}\ufffd`]);
  expect(await job.page.title()).toBe(`${long} · warpwatch`);
  const command = await job.page.locator('.command code').first().textContent();
  const input = `warpwatch() { printf '%s\\n' "$@"; }; ${command}`;
  expect(execFileSync('bash', { input, encoding: 'utf8' })).toBe(`capture\n--job\n${long}\n`);

  for (const { page, problems } of [fleet, job]) {
    expect(await page.locator('img, #app script').count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(problems).toEqual([]);
  }
});

test("a job's figures say what they leave out, and what they estimate", async () => {
  const windows = windowsOf(
    { node: 'n0', gpuUuid: 'GPU-0', job: 'train', busy: 0.4, unknown: 0.2 },
    10,
  ).map((window, i) => {
    const smWeightedNs = i > 0 ? 2e9 : null;
    return {
      ...window,
      smWeightedNs,
      shares: [{ ...window.shares[0], smWeightedNs, heldNs: 1e10 }],
    };
  });
  const { page } = await open(`${(await serve(windows)).url}/#job=train&cluster=east&period=total`);
  expect((await textsOf(page.locator('.tiles .card'))).slice(1, 3)).toEqual([
    'Utilization 50.0% leaves out 20.0% unknown',
    'SM-weighted 25.0% estimated from 90.0% of the work',
  ]);
});

test('a uid is called one, and a command wraps between its words', async () => {
  // The job is also the user.
  const { url } = await serve(windowsOf({ node: 'n0', gpuUuid: 'GPU-0', job: '1000' }, 6));
  const { page } = await open(url);
  await sees(page, 'research · uid 1000');
  await page.getByRole('link', { name: '1000' }).click();
  const command = page.locator('.command code').last();
  await command.click();
  expect(await page.evaluate(() => getSelection().toString())).toBe(
    `warpwatch capture --job 1000 --cluster east --aggregator ${url}`,
  );
  const flag = await command.evaluateHandle((code) => {
    const texts = document.createTreeWalker(code, NodeFilter.SHOW_TEXT);
    while (!texts.nextNode().data.includes('--aggregator'));
    const [range, at] = [new Range(), texts.currentNode.data.indexOf('--aggregator')];
    range.setStart(texts.currentNode, at);
    range.setEnd(texts.currentNode, at + '--aggregator'.length);
    return range;
  });
  for (let width = 360; width < 600; width += 8) {
    await page.setViewportSize({ width, height: 700 });
    expect(await flag.evaluate((range) => range.getClientRects().length)).toBe(1);
  }
});

test('a map of 10,000 GPUs works by keyboard, and a refresh moves neither focus nor scroll', async () => {
  const gpusOf = (prefix, count) =>
    range(count).flatMap((i) => {
      const node = `${prefix}${String(i >> 3).padStart(4, '0')}`;
      const busy = i >> 6 === 77 ? 0 : 0.5;
      return windowsOf({
        node,
        gpuUuid: `${node}-${i % 8}`,
        job: `${prefix}-job-${i >> 6}`,
        rank: i % 64,
        busy,
      });
    });
  const { url, bus } = await serve(gpusOf('n', 10_000));
  const { page, problems } = await open(url);
  const [map, details] = [page.locator('.map'), page.locator('.details')];
  await map.waitFor();
  expect(await map.locator('.gpu').count()).toBe(10_000);

  await page.getByRole('searchbox').focus();
  for (const key of ['Tab', 'ArrowRight']) await page.keyboard.press(key);
  await sees(details, 'n0000-1');
  for (const key of ['End', 'ArrowLeft']) await page.keyboard.press(key);
  await sees(details, 'n1249-6');

  const position = () =>
    map.evaluate((it) => [it === document.activeElement, it.scrollTop, scrollY]);
  const before = await position();
  expect(before).toEqual([true, expect.any(Number), expect.any(Number)]);
  expect(before[1] * before[2]).toBeGreaterThan(0);
  bus.publish(gpusOf('z', 8));
  await becomes(page, '9,944');
  expect(await position()).toEqual(before);
  expect(await map.locator('.chosen').count()).toBe(1);
  await page.keyboard.press('Enter');
  expect(await rowsOf(page, 'Ranks')).toHaveLength(16);
  expect(await page.evaluate(() => document.activeElement.textContent)).toBe('Fleet / n-job-156');

  bus.publish(gpusOf('m', 6400));
  await page.goBack();
  await sees(page, 'the first 16,384 of 16,408 GPUs');
  await page.getByRole('button', { name: /^idle/ }).press('Enter');
  await page.getByRole('searchbox').fill('N-JOB');
  await page.waitForFunction(() => document.querySelectorAll('.map .gpu').length === 64);
  await page.locator('.map .gpu').last().hover();
  await sees(details, 'Held by n-job-77');
  expect(page.url()).toBe(`${url}/#search=N-JOB&condition=idle`);
  expect(problems).toEqual([]);
});

test('a job keeps the focus when it changes its place in the ranking', async () => {
  const hold = (job, slots) => windowsOf({ node: 'n0', gpuUuid: job + slots, job }, slots);
  const { url, bus } = await serve([...hold('a', 3), ...hold('b', 2), ...hold('c', 1)]);
  const { page } = await open(url);
  await page.getByRole('link', { name: 'c', exact: true }).focus();
  bus.publish(hold('c', 6));
  await becomes(page, '70.0 s');
  expect(await textsOf(page.locator('tbody a'))).toEqual(['c', 'a', 'b']);
  expect(await page.evaluate(() => document.activeElement.textContent)).toBe('c');
});

test('with a token, the page holds no data, and asks until it gets the right one', async () => {
  const { url } = await serve(office(), { token: 'sesame' });
  const { page, requests } = await open(`${url}/#job=train`);
  expect(await (await fetch(url)).text()).not.toMatch(/notebook|sesame/);
  expect((await fetch(`${url}/api/v1/map`)).status).toBe(401);
  for (const [token, outcome] of [
    ['wrong', 'That token was refused'],
    ['sesame', 'gemm'],
  ]) {
    await page.locator('input:focus').fill(token);
    await page.keyboard.press('Enter');
    await sees(page, outcome);
  }
  await page.reload();
  await sees(page, 'gemm');
  expect(requests.join() + (await page.content())).not.toContain('sesame');
});

test('it says when it is empty, not ready, cut off or stale, and recovers by itself', async () => {
  const first = await serve([]);
  const { page } = await open(first.url);
  await sees(page, 'No GPU has reported yet');

  first.bus.publish(office());
  first.replica.notReadyReason = 'catching up';
  await becomes(page, 'the aggregator is not ready: catching up');
  await sees(page, 'Findings are not known');

  await first.close();
  await becomes(page, /^As of [\d:]+: the server does not answer/);
  expect(await page.getByRole('status').innerText()).toBe('Disconnected');
  expect((await tilesOf(page))[1]).toBe('40.0%');

  await serve(office(), { listen: { host: '127.0.0.1', port: Number(new URL(first.url).port) } });
  await page.getByRole('status').getByText('Live').waitFor();

  const now = Date.now;
  jest.spyOn(Date, 'now').mockImplementation(() => now() + 130_000);
  await page.getByRole('button', { name: 'Minute' }).click();
  await becomes(page, 'No recent reports');
  expect(await tilesOf(page)).toEqual(['5', DASH, DASH, DASH, DASH]);
  await becomes(page, 'stale 5');

  await page.goto(`${first.url}/#job=nothing`);
  await sees(page, 'there is no job "nothing"');
});

test.each([
  [['demo', '--replay'], 'Who holds idle GPUs'],
  [['agent', '--socket', scratch('agent.sock')], /No GPU has reported yet|Who holds idle GPUs/],
])('the built %j serves it', async (args, text) => {
  const command = [process.execPath, join(ROOT, 'dist/warpwatch.js'), ...args];
  const { child, ended, printed } = startProgram([...command, '--listen', '127.0.0.1:0']);
  closers.push(() => (child.kill('SIGKILL'), ended));
  const [url] = await printed(/http:\/\/127\.0\.0\.1:\d+/);
  const answer = await fetch(url);
  expect(answer.headers.get('content-security-policy')).toBe("frame-ancestors 'none'");
  expect(isAscii(await answer.arrayBuffer())).toBe(true);

  const { page, problems } = await open(url);
  await sees(page, text);
  expect(problems).toEqual([]);
  const addScript = () =>
    document.body.append(Object.assign(document.createElement('script'), { text: '1' }));
  await expect(page.evaluate(addScript)).rejects.toThrow('TrustedScript');
});
