import { BASE_STYLES } from '@warpwatch/report/for-pages';

// A report lets idle time recede. Here it is what one looks for, so it is louder.
const FRAME = `
:root { --idle: #ee8a5f; --idle-text: #b8491a; }
@media (prefers-color-scheme: dark) { :root { --idle: #e0784c; --idle-text: #ffa37a; } }
html { scroll-padding-top: 64px; }
body { max-width: 1400px; padding-top: 0; }
h1 { font-size: 22px; }
h1:focus { outline: none; }
h2 { margin: 0; font-size: 15px; }
main > .stack, main > .stack > .stack, main.stack, .split { gap: 14px; }
.top { position: sticky; top: 0; z-index: 2; display: flex; flex-wrap: wrap; align-items: center;
  gap: 8px 16px; margin-bottom: 6px; padding: 12px 0; background: var(--page); }
.brand { display: flex; align-items: center; gap: 9px; color: var(--text); font-size: 17px;
  font-weight: 700; letter-spacing: -0.02em; }
.brand svg { width: 18px; }
.top [role='status'] { margin-right: auto; }
.choices { display: flex; padding: 2px; border-radius: 8px; background: var(--inset); }
.choices button { padding: 3px 12px; border-color: transparent; background: none; color: var(--muted);
  font-size: 13px; white-space: nowrap; }
.choices [aria-pressed='true'] { border-color: var(--line); background: var(--surface); color: var(--text); }
button[aria-disabled='true'] { opacity: 0.45; }
.split { display: grid; grid-template-columns: minmax(0, 7fr) minmax(0, 5fr); }
.heading { display: flex; flex-wrap: wrap; align-items: baseline; gap: 2px 12px; }
.notice { padding: 8px 14px; border-left: 3px solid var(--tone); border-radius: 6px;
  background: color-mix(in srgb, var(--tone) 12%, var(--surface)); }
.empty { padding: 28px 12px; color: var(--muted); text-align: center; }
.old:not(.old *) { opacity: 0.55; }
.subtitle { margin-top: -14px; }
.notice + * > .subtitle { margin-top: 0; }
.pager { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; }
.pager p { margin-right: auto; }
.login { max-width: 420px; margin: 12vh auto; }
.login input { width: 100%; }
.waste { color: var(--idle-text); }
.name { display: -webkit-box; overflow: hidden; -webkit-box-orient: vertical; -webkit-line-clamp: 3; }
`;

const FIGURES = `
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 14px; }
.tiles .card { padding: 14px 18px; }
.tiles dt { color: var(--muted); font-size: 13px; }
.tiles .value { font-size: clamp(22px, 2.2vw, 30px); font-weight: 650; letter-spacing: -0.03em; line-height: 1.3; }
.states { display: flex; overflow: hidden; min-width: 72px; height: 8px; border-radius: 3px; background: var(--inset); }
.states > * { flex: none; background: var(--tone); }
@media (min-width: 1101px) { .split .chart { --plot: 250px; } }
.chart { display: flex; gap: 14px; }
.chart figure { display: grid; min-width: 0; gap: 6px; }
.chart figcaption { color: var(--muted); font-size: 12px; white-space: nowrap; }
.buckets { display: grid; grid-auto-columns: minmax(0, 1fr); grid-auto-flow: column; gap: 3px; }
.bucket { color: var(--muted); font-size: 10.5px; text-align: center; white-space: nowrap; }
.bucket .states { flex-direction: column-reverse; min-width: 0; height: var(--plot, 150px); margin-bottom: 4px; border-radius: 4px; }
.bucket .states:empty { border: 1px dashed var(--line); background: none; }
.bucket.chosen { color: var(--text); font-weight: 600; }
.reading { min-height: 62px; font-size: 13px; }
.reading b { color: var(--text); font-weight: 600; }
td.wide { width: 34%; min-width: 150px; }
td.wide a { font-weight: 600; }
td.plot { width: 24%; }
.kernels td.wide { width: 60%; }
.findings { overflow-y: auto; max-height: 530px; margin: -4px; padding: 4px; }
.findings article { display: grid; gap: 6px; padding: 12px 0; border-top: 1px solid var(--line); }
.findings article:first-child { padding-top: 0; border: 0; }
.findings a { white-space: nowrap; }
.findings h3 { font-weight: 500; }
.findings .badge { margin-right: 8px; }
.findings .figures { gap: 0 16px; font-size: 12px; }
.findings .figures div { display: flex; gap: 5px; }
.next { padding: 6px 10px; border-radius: 6px; background: var(--inset); font-size: 13px; }
.command { display: flex; align-items: start; gap: 8px; }
.command code { flex: 1; min-width: 0; padding: 6px 10px; border-radius: 6px; background: var(--inset);
  white-space: pre-wrap; overflow-wrap: anywhere; user-select: all; }
.command span { display: inline-block; }
`;

const MAP = `
.filters { display: flex; flex-wrap: wrap; gap: 6px; }
.filters input { flex: 1 1 220px; min-width: 0; padding-block: 3px; border-radius: 99px; font-size: 13px; }
.filters button { display: flex; align-items: center; gap: 6px; padding: 3px 10px; border-radius: 99px; font-size: 13px; }
.filters [aria-pressed='true'] { border-color: var(--accent); background: var(--inset); }
.filters .gpu { width: 12px; height: 12px; }
.map { display: grid; overflow-y: auto; max-height: 520px; margin: -4px; padding: 4px; gap: 12px 16px;
  grid-template-columns: repeat(auto-fill, minmax(var(--node), 1fr)); align-content: start; --gap: 2px; }
.map.large { --node: 160px; --gap: 3px; gap: 8px 16px; }
.map.medium { --node: 112px; gap: 6px 12px; }
.map.small { --node: 55px; --gap: 1px; gap: 3px 5px; }
.node { display: grid; grid-template-columns: repeat(8, minmax(0, 1fr)); gap: var(--gap); align-content: start; }
.node span { order: -1; grid-column: 1 / -1; overflow: hidden; color: var(--muted); font-size: 12px;
  white-space: nowrap; text-overflow: ellipsis; }
.medium .node span { font-size: 11px; }
.gpu { display: block; aspect-ratio: 1; border-radius: 18%; background: var(--fill); scroll-margin: 28px 0;
  forced-color-adjust: none; print-color-adjust: exact; }
.small .gpu { height: 7px; aspect-ratio: auto; border-radius: 0; }
.gpu.working { --fill: var(--compute); }
.gpu.working.q0 { --fill: color-mix(in srgb, var(--compute) 30%, var(--surface)); }
.gpu.working.q1 { --fill: color-mix(in srgb, var(--compute) 52%, var(--surface)); }
.gpu.working.q2 { --fill: color-mix(in srgb, var(--compute) 76%, var(--surface)); }
.gpu.idle { --fill: linear-gradient(transparent 42%, var(--surface) 0 58%, transparent 0) center / 44% 100% no-repeat var(--idle); }
.small .gpu.idle { --fill: var(--idle); }
.gpu.stuck { --fill: radial-gradient(var(--surface) 22%, #d6264a 26%); }
.gpu.free { --fill: var(--free); }
.gpu.unknown { --fill: repeating-linear-gradient(135deg, var(--unknown) 0 2px, transparent 0 4px); }
.gpu.stale { --fill: none; border: 1px dashed var(--muted); }
.gpu.chosen { outline: 2px solid var(--text); outline-offset: 1px; }
.details { overflow: auto; height: 56px; padding: 8px 12px; border-radius: 6px; background: var(--inset); font-size: 13px; }
.details a { margin-right: 10px; }
`;

const NARROW = `
@media (max-width: 1100px) { .split { grid-template-columns: minmax(0, 1fr); } }
@media (max-width: 640px) {
  .card, .tiles .card { padding: 12px; }
  .top { position: static; }
  .chart { gap: 10px; }
  .bucket { font-size: 10px; }
  .bucket:nth-child(even) time { visibility: hidden; }
  .reading { min-height: 84px; }
  .details { height: 112px; }
  .map.large { --node: 140px; }
  .optional { display: none; }
}
`;

export const PAGE_STYLES = BASE_STYLES + FRAME + FIGURES + MAP + NARROW;
