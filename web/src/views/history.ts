import { address, changed } from "../address.ts";
import type { Visit } from "../api.ts";
import { historyChart } from "../charts.ts";
import { type Child, h } from "../dom.ts";
import { card, chooser, dateField, empty, field, filterBar, gpuLink, gradually, title } from "../parts.ts";
import type { Benchmark, Change, List, Step, Timeline } from "../types.ts";
import { change, day, factText, figure, unitText } from "../words.ts";
import { changeList } from "./attention.ts";

function events({ steps, drifts, fact_changes, unit }: Timeline): { at: string; text: Child }[] {
  const moved = (step: Step, how: string) => ({
    at: step.at,
    text: [
      h("b", {}, `${how} of ${change(step.ratio)}`),
      `, from ${figure(step.before)} to ${figure(step.after)} ${unitText(unit)}`,
      step.provisional && " (provisional)",
      step.until && ` by ${day(step.until)}`,
    ],
  });
  return [
    ...steps.map((step) => moved(step, "Step")),
    ...drifts.map((drift) => moved(drift, "Drift")),
    ...fact_changes.map(({ at, fact, from, to }) => ({
      at,
      text: `${fact}: ${factText(from, fact)} → ${factText(to, fact)}`,
    })),
  ].sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
}

function timelineCard(timeline: Timeline): HTMLElement {
  const latest = timeline.points.at(-1);
  const note = [
    timeline.params && `${JSON.stringify(timeline.params)} · `,
    latest && `last ${figure(latest.value)} ${unitText(timeline.unit)}`,
  ];
  return card(
    gpuLink(timeline),
    note,
    historyChart(`${timeline.name} on ${timeline.host} over time`, timeline),
    gradually(events(timeline), 4, (some) =>
      h(
        "ul",
        { class: "events" },
        some.map(({ at, text }) => h("li", {}, h("time", { datetime: at }, day(at)), h("span", {}, text))),
      ),
    ),
  );
}

export async function historyView(visit: Visit): Promise<Child> {
  const series = visit.params.get("series") ?? "copy.h2d.pinned";
  const cursor = visit.params.get("cursor");
  const [history, changes, catalogue] = await Promise.all([
    visit.get<List<Timeline>>("v1/history", { series, ...visit.filter, limit: 12, cursor }),
    visit.get<List<Change>>("v1/changes", { ...visit.filter, limit: 16 }),
    visit.get<List<Benchmark>>("v1/benchmarks"),
  ]);
  const page = (text: string, to: string | null): HTMLElement =>
    h("a", { class: "button", href: changed({ cursor: to }) }, text);
  return [
    title("History", catalogue.items.find(({ name }) => name === series.split("@")[0])?.description),
    filterBar(
      visit,
      field(
        "Series",
        chooser(
          "series",
          catalogue.items.map(({ name }) => name),
          series,
        ),
      ),
      dateField(visit, "since"),
      dateField(visit, "until"),
    ),
    changes.items.length > 0 && !cursor && card("Changes", "in any series", changeList(changes.items)),
    history.items.length === 0 &&
      empty(`No run here has ${series}.`, [
        "Choose another series, or ",
        h("a", { href: address("schedules") }, "schedule a nightly sweep"),
        " to build up history.",
      ]),
    h("div", { class: "grid" }, history.items.map(timelineCard)),
    h(
      "div",
      { class: "actions" },
      cursor && page("First GPUs", null),
      history.next && page("Next GPUs", history.next),
    ),
  ];
}
