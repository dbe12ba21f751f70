import { $, call, drawSpectrogram, element, percent } from "./common.js";

const row = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
const rows = new Map(); // by event, so that a half-typed correction is never redrawn
let classes = "";

async function teach(submit, body) {
  submit.preventDefault();
  const taught = await call("teach", body);
  $("thanks").textContent = taught ? `Learning "${taught.label}".` : "";
}

function eventRow({ id, clock, start, end }) {
  const input = element("input", { placeholder: "It was...", required: true, maxLength: 100 });
  input.setAttribute("list", "classes");
  const onsubmit = (submit) => teach(submit, { event: id, label: input.value });
  const when = clock ? new Date(1000 * (clock + start)).toLocaleTimeString() : `${start.toFixed(1)} s`;
  const form = element("form", { onsubmit }, input, " ", element("button", {}, "Correct"));
  return row(when, "", `${(end - start).toFixed(1)} s`, form);
}

function showEvents(events) {
  for (const event of events.toReversed()) {
    if (!rows.has(event.id)) $("events").prepend(rows.set(event.id, eventRow(event)).get(event.id));
    const note = event.corrected ? "corrected" : percent(event.confidence);
    rows.get(event.id).cells[1].textContent = `${event.label} (${note})`;
  }
  for (const [id, shown] of rows) {
    if (events.some((event) => event.id === id)) continue;
    shown.remove();
    rows.delete(id);
  }
}

function showDecision({ label, scores, level_db }) {
  $("label").textContent = `Hearing: ${label}`;
  const top = Object.entries(scores).sort((a, b) => b[1] - a[1]);
  const bar = (value) => element("progress", { value });
  $("guesses").style.tableLayout = "fixed";
  $("guesses").replaceChildren(
    row("Level", bar(1 + level_db / 90), `${Math.round(level_db)} dBFS`),
    ...[0, 1, 2].map((at) => top[at] ?? ["\u00a0", 0]).map(([name, p]) => row(name, bar(p), percent(p))),
  );
}

async function refresh() {
  const state = await call("state");
  setTimeout(refresh, state ? 250 : 2000);
  if (!state) return;
  if (state.decision) showDecision(state.decision);
  drawSpectrogram($("spectrogram"), state.frames);
  showEvents(state.events);
  if (classes !== JSON.stringify(state.classes)) {
    classes = JSON.stringify(state.classes);
    $("classes").replaceChildren(...[...state.classes, "unknown"].map((name) => new Option(name)));
  }
  $("learned").textContent =
    `${state.counts.corrections} lessons so far. ` +
    (state.saving ? "They are saved." : "They end with this run: start with --adapt STATE to keep them.");
}

$("teach").onsubmit = (submit) => teach(submit, { label: $("typed").value });
refresh();
