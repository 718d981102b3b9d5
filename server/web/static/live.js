// Keeps a page up to date: the server says that something has changed, and the page fetches itself.

import { fetchPage } from "./fetch.js";
import { morph } from "./morph.js";
import { conceal, concealed, reveal } from "./signedout.js";

const leastPause = 700;
// Blockers and node states can change without an event, so pages that show them also ask.
const pollPause = 3000;
// Beats come every 15 seconds.
const longestSilence = 40_000;

let source = null;
let connected = false;
let timer, silence, poll;
let failures = 0;
let fetching = false;
let behind = false;

// A page that is not live keeps its content, but still has to notice the end of its session.
const live = "live" in document.body.dataset;
const otherTabs = new BroadcastChannel("drydock-session");

export function stayLive() {
  if (!("signedIn" in document.body.dataset)) {
    otherTabs.postMessage("signed-out");
    return;
  }
  otherTabs.onmessage = refresh;
  // A browser allows few connections to a server, so hidden tabs give theirs up.
  document.addEventListener("visibilitychange", connect);
  connect();
}

function connect() {
  disconnect();
  if (document.hidden) return;
  source = new EventSource("/live");
  source.onerror = reconnect;
  source.onmessage = ({ data }) => {
    connected = data !== "signed-out";
    expectBeat();
    // Every message refreshes: the first covers what was missed, and beats move the clock on.
    if (live || !connected || concealed()) refresh();
  };
  expectBeat();
}

function expectBeat() {
  clearTimeout(silence);
  silence = setTimeout(reconnect, longestSilence);
}

function disconnect() {
  source?.close();
  connected = false;
  clearTimeout(timer);
  clearTimeout(silence);
}

function reconnect() {
  disconnect();
  show("reconnecting", "Reconnecting");
  timer = setTimeout(connect, Math.min(500 * 2 ** failures++, 10_000) * (1 + Math.random()));
}

function show(state, text) {
  const pulse = document.getElementById("pulse");
  if (!pulse || pulse.dataset.state === state) return;
  pulse.dataset.state = state;
  pulse.textContent = text;
}

// refresh fetches once at a time, and rests in proportion, so that a slow page loads the server no more than a quick one.
export async function refresh() {
  behind = true;
  if (fetching) return;
  fetching = true;
  while (behind) {
    behind = false;
    const began = performance.now();
    try {
      await redraw();
      if (!concealed()) failures = 0;
      if (connected) show("live", "Live");
    } catch {
      reconnect();
    }
    const pause = Math.min(Math.max(leastPause, 3 * (performance.now() - began)), 10_000);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  fetching = false;
  clearTimeout(poll);
  if (document.querySelector("[data-poll]")) poll = setTimeout(() => connected && refresh(), pollPause);
}

async function redraw() {
  const { page, response, signedIn } = await fetchPage(live ? location.href : "/clusters");
  // The last good picture, marked as stale, is of more use than an error.
  if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
  const formOpen = concealed() || document.querySelector("dialog[open]");
  if (!signedIn && formOpen) {
    conceal(page);
    return;
  }
  if (!signedIn || page.body.dataset.actor !== document.body.dataset.actor) {
    // Reloading would send a form again, if this page is the answer to one.
    history.replaceState(null, "", location.pathname + location.search);
    location.replace(location.href);
    return;
  }
  reveal();
  if (!live) return;
  if (page.documentElement.dataset.version !== document.documentElement.dataset.version) {
    if (formOpen) throw new Error("a form is open");
    location.reload();
    return;
  }
  const focused = document.activeElement;
  for (const id of ["sections", "main"]) morph(document.getElementById(id), page.getElementById(id));
  document.title = page.title;
  if (document.activeElement !== focused) refocus(focused);
  await redrawSheet(document.querySelector("dialog [data-source]"));
}

async function redrawSheet(sheet) {
  if (!sheet) return;
  const { page, response } = await fetchPage(sheet.dataset.source);
  const fresh = page.querySelector("[data-sheet]");
  // Of all failures, only that its subject is gone is worth more than the last good picture.
  if (!fresh || !(response.ok || response.status === 404)) return;
  fresh.dataset.source = sheet.dataset.source;
  morph(sheet, fresh);
}

// refocus finds an element again that has moved to another parent.
export function refocus(element) {
  const target = element?.isConnected ? element : document.getElementById(element?.id || "main");
  (target ?? document.getElementById("main")).focus({ preventScroll: true });
}

// loadParts fills in what is too slow to hold up its page.
export function loadParts() {
  for (const part of document.querySelectorAll("[data-load]")) {
    fetchPage(part.dataset.load)
      .then(({ page }) => part.replaceChildren(...page.querySelector("[data-part]").children))
      .catch(() => {
        part.querySelector("h3").textContent = "This part could not be loaded";
      });
  }
}
