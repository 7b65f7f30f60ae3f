import { sampleOf } from '../sample.js';
import type { JobStatus, NodePlan, Sample, SinkRows } from '../status.js';
import { Charts } from './charts.js';
import { showCommits } from './commits.js';
import { showDetails, type NodeDetails } from './details.js';
import { byId, show, timeOfDay } from './dom.js';
import { showFeeds } from './feeds.js';
import { showFindings } from './findings.js';
import { showMemory } from './memory.js';
import { showPartitions } from './partitions.js';
import { showPods } from './pods.js';
import { showTopology } from './topology.js';

const POLL_MS = 1000;
const TIMEOUT_MS = 5000;
const HISTORY_MS = 15 * 60_000;

class Refused extends Error {}

const main = document.querySelector('main') as HTMLElement;
const charts = new Charts(byId('charts'));
let status: JobStatus | undefined;
let samples: Sample[] = [];
let selected: string | undefined;
let details: NodeDetails = {};
let isLoadingDetails = false;
let token = sessionStorage.getItem('token');

async function ask<T>(path: string): Promise<T> {
  const headers: Record<string, string> = token === null ? {} : { authorization: `Bearer ${token}` };
  const response = await fetch(path, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status === 401) throw new Refused();
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as T;
}

async function load(): Promise<void> {
  const latest = await ask<JobStatus>('api/status');
  // Another job may have taken the port since the last status.
  const known =
    latest.job === status?.job ? samples.filter(({ atMs }) => atMs > latest.atMs - HISTORY_MS) : [];
  const added = await ask<Sample[]>(`api/history?after=${known.at(-1)?.atMs ?? 0}`);
  [status, samples] = [latest, [...known, ...added]];
}

/** Runs beside the status's requests, which must not wait for a sink's topic. */
async function loadDetails(): Promise<void> {
  const node = status?.nodes.find(({ id }) => id === selected);
  if (!node || isLoadingDetails) return;
  isLoadingDetails = true;
  const keep = (loaded: NodeDetails): void => {
    if (node.id === selected) details = { ...details, ...loaded };
    render();
  };
  try {
    if (!details.plan) keep({ plan: (await ask<NodePlan[]>('api/plan')).find(({ id }) => id === node.id) });
    if (node.kind === 'sink')
      keep({ rows: await ask<SinkRows>(`api/rows?sink=${encodeURIComponent(node.id)}`) });
  } catch (error) {
    keep({ rows: { rows: [], note: (error as Error).message } });
  } finally {
    isLoadingDetails = false;
  }
}

function select(id: string | undefined): void {
  [selected, details] = [id === selected ? undefined : id, {}];
  // Selected text pauses the panel, which would go on showing the previous node's details.
  getSelection()?.removeAllRanges();
  render();
  void loadDetails();
}

async function poll(): Promise<void> {
  try {
    await load();
    showLink('live');
    void loadDetails();
  } catch (error) {
    if (error instanceof Refused) return showLink('locked');
    showLink('lost');
  }
  setTimeout(() => void poll(), POLL_MS);
  render();
}

function showLink(link: 'live' | 'lost' | 'locked'): void {
  document.body.dataset.link = link;
  const asked = status?.pods.find(({ isAsked }) => isAsked);
  document.body.classList.toggle('failed', asked?.hasFailed ?? false);
  const labels = { live: `Live from ${asked?.name ?? 'Kafka'}`, lost: 'Disconnected', locked: 'Locked' };
  byId('link').textContent = labels[link];
  const banner = link === 'lost' ? describeLoss() : link === 'live' ? (status?.warning ?? null) : null;
  show('banner', banner);
  byId('banner').hidden = banner === null;
  main.hidden = link === 'locked' || !status;
  byId('unlock').hidden = link !== 'locked';
  byId('refusal').hidden = token === null;
  if (link === 'locked') byId<HTMLInputElement>('token').select();
  const state = link === 'live' || asked?.hasFailed ? status?.verdict.headline : byId('link').textContent;
  document.title = [state, status?.job, 'GStream'].filter(Boolean).join(' · ');
}

function describeLoss(): string {
  if (!status) return 'The pod does not answer. Trying again…';
  const asked = status.pods.find(({ isAsked }) => isAsked);
  const since = `since ${timeOfDay(status.atMs)}, and this is the job as it was then.`;
  if (asked?.hasFailed)
    return `${asked.name} has failed. It has not answered ${since} "gstream status JOB --serve" shows the job without a pod. Trying again…`;
  return `${asked?.name ?? 'gstream status'} has not answered ${since} It may well be running: any other pod shows it. Trying again…`;
}

function render(): void {
  if (!status || main.hidden) return;
  const latest = sampleOf(status);
  show('job', status.job);
  for (const panel of [showFindings, showPods, showPartitions, showMemory, showFeeds, showCommits])
    panel(status);
  showTopology(status, selected);
  showDetails(status, selected, details);
  charts.show(status, [...samples.filter(({ atMs }) => atMs < latest.atMs), latest]);
  const isPaused =
    document.body.dataset.link === 'live' &&
    main.querySelector('[data-paused]:not([hidden], [hidden] *)') !== null;
  byId('paused').hidden = !isPaused;
  byId('link').hidden = isPaused;
}

function setTheme(theme: string): void {
  document.documentElement.dataset.theme = theme;
  charts.redraw();
}

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const followPreference = (): void =>
  setTheme(localStorage.getItem('theme') ?? (prefersDark.matches ? 'dark' : 'light'));

byId('theme').addEventListener('click', () => {
  localStorage.setItem('theme', document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark');
  followPreference();
});
byId('unlock').addEventListener('submit', (event) => {
  event.preventDefault();
  token = byId<HTMLInputElement>('token').value.trim();
  sessionStorage.setItem('token', token);
  byId('unlock').hidden = true;
  void poll();
});
byId('partition-details').addEventListener('toggle', render);
const nodeAt = ({ target }: Event): string | undefined =>
  (target as Element).closest<HTMLElement>('.node')?.dataset.id;
byId('topology').addEventListener('click', (event) => nodeAt(event) && select(nodeAt(event)));
byId('topology').addEventListener('keydown', (event) => {
  if (!['Enter', ' '].includes(event.key) || !nodeAt(event)) return;
  event.preventDefault();
  select(nodeAt(event));
});
byId('close-details').addEventListener('click', () => select(undefined));
addEventListener('resize', render);
prefersDark.addEventListener('change', followPreference);
followPreference();
void poll();
