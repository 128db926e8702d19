import { address } from "../address.ts";
import type { Visit } from "../api.ts";
import { type Child, groupBy, h } from "../dom.ts";
import {
  badge,
  card,
  chooser,
  code,
  empty,
  field,
  filterBar,
  gpuLink,
  gradually,
  table,
  title,
  when,
} from "../parts.ts";
import type { Change, Findings, List, Standing, Standings, Subject } from "../types.ts";
import { figure, unitText } from "../words.ts";
import { attentionList, changeList, isOpen } from "./attention.ts";
import { heatLegend, heatMap } from "./heat_map.ts";

const headlines = {
  "copy.h2d.pinned": "To GPU",
  "copy.d2h.pinned": "From GPU",
  "device.copy": "Device copy",
  "device.latency.dram": "Latency",
};
const states = ["fail", "warn", "not judged", "healthy"] as const;
type State = (typeof states)[number];

function keyOf({ host, gpu }: Subject): string {
  return gpu ?? `${host}/`;
}

function statesOf(standings: Standings, findings: Findings): Map<string, State> {
  const found = new Map<string, State>(standings.items.map((gpu) => [keyOf(gpu), "healthy"]));
  for (const silent of findings.not_judged) found.set(keyOf(silent), "not judged");
  for (const severity of ["warn", "fail"] as const) {
    for (const finding of findings.items) {
      if (isOpen(finding) && finding.severity === severity) found.set(keyOf(finding), severity);
    }
  }
  return found;
}

function tiles(standings: Standings, stateOf: Map<string, State>): HTMLElement {
  const tile = (count: number, label: Child): HTMLElement =>
    h("div", { class: "tile" }, h("b", {}, count.toLocaleString("en")), label);
  // Where a host has runs of our own, other tools' logs are of the same cards.
  const isOwn = ({ source }: Subject): boolean => source === "gpumem" || source === "simulated";
  const measured = new Set(standings.items.filter(isOwn).map(({ host }) => host));
  const doubles = new Set(standings.items.filter((gpu) => !isOwn(gpu) && measured.has(gpu.host)).map(keyOf));
  for (const gpu of standings.items.filter(isOwn)) doubles.delete(keyOf(gpu));
  const counted = [...stateOf].filter(([key]) => !doubles.has(key));
  const counts = groupBy(counted, ([, state]) => state);
  const labels: Record<State, string> = {
    fail: "failing",
    warn: "with warnings",
    "not judged": "not judged",
    healthy: "healthy",
  };
  const hosts = new Set(standings.items.map((gpu) => gpu.host)).size;
  const gpus = counted.filter(([key]) => !key.endsWith("/")).length;
  return h(
    "div",
    { class: "tiles" },
    tile(hosts, badge("", hosts === 1 ? "host" : "hosts")),
    tile(gpus, badge("", gpus === 1 ? "GPU" : "GPUs")),
    states.map((state) =>
      tile(counts.get(state)?.length ?? 0, badge(counts.has(state) ? state : "", labels[state])),
    ),
  );
}

function gpuTable({ series, items }: Standings, stateOf: Map<string, State>): HTMLElement {
  const columns = Object.entries(headlines).flatMap(([name, label]) => {
    const index = series.findIndex((one) => one.name === name && !one.params);
    return index < 0 ? [] : [{ index, heading: `>${label}, ${unitText(series[index]?.unit)}` }];
  });
  const state = (gpu: Standing): State => stateOf.get(keyOf(gpu)) ?? "healthy";
  const row = (gpu: Standing): Child[] => [
    gpuLink(gpu),
    String(gpu.model ?? "no GPU"),
    badge(state(gpu)),
    ...columns.map(({ index }) => {
      const value = gpu.values[index];
      return value ? figure(value) : "–";
    }),
    when(gpu.at),
  ];
  const sorted = items.toSorted((a, b) => states.indexOf(state(a)) - states.indexOf(state(b)));
  return gradually(sorted, 12, (some) =>
    table(["GPU", "Model", "State", ...columns.map(({ heading }) => heading), ">Measured"], some.map(row)),
  );
}

function nothingYet(visit: Visit): HTMLElement {
  if (visit.params.has("where"))
    return empty("No GPU fits these filters.", "Remove one, or use * for any characters.");
  return empty(
    "Nothing has been measured yet.",
    [
      h("a", { href: address("jobs") }, "Start a job"),
      ", or run ",
      code("gpumem run"),
      ". It takes a few seconds.",
    ],
    [
      "To begin with logs of nvbandwidth, bandwidthTest or BabelStream, run ",
      code("gpumem import --host NAME FILE"),
      ".",
    ],
  );
}

export async function fleetView(visit: Visit): Promise<Child> {
  const query = { where: visit.params.getAll("where") };
  const [findings, standings, changes] = await Promise.all([
    visit.all<Findings>("v1/findings", { ...query, limit: 10_000 }),
    visit.all<Standings>("v1/standings", { ...query, limit: 10_000 }),
    visit.get<List<Change>>("v1/changes", { ...query, limit: 16 }),
  ]);
  const rows = visit.params.get("rows") ?? "hosts";
  const top = [title("Fleet"), filterBar(visit, field("Map by", chooser("rows", ["hosts", "GPUs"], rows)))];
  if (standings.items.length === 0 && !findings.items.some(isOpen)) return [top, nothingYet(visit)];

  const stateOf = statesOf(standings, findings);
  const needsAttention = findings.items.some(isOpen) || findings.not_judged.length > 0;
  const map = heatMap(standings, rows === "GPUs");
  const mapNote = `Speed against the median of like GPUs, in percent, the worst first.${rows === "GPUs" ? "" : " A cell shows the host's slowest GPU."}`;
  return [
    top,
    tiles(standings, stateOf),
    card(
      "Needs attention",
      null,
      needsAttention
        ? attentionList(findings)
        : h("p", { class: "note" }, "Nothing. Every GPU was judged, and no fault is open."),
    ),
    card(
      "Against peers",
      map && heatLegend(),
      h(
        "p",
        { class: "note" },
        map
          ? mapNote
          : "No GPU has a peer yet. Once two of one model and set-up are measured, a map of their differences appears here.",
      ),
      map,
    ),
    changes.items.length > 0 && card("Recent changes", null, changeList(changes.items)),
    card("GPUs", "Medians of the last few runs", gpuTable(standings, stateOf)),
  ];
}
