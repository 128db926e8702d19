import { type Curve, curveChart, mostCurves } from "../charts.ts";
import { type Child, groupBy, h, svg } from "../dom.ts";
import { badge, card, gradually, table, when } from "../parts.ts";
import type { Comparison, Fact, Group, SeriesComparison } from "../types.ts";
import { change, counted, curvePoint, factText, figure, seriesTitle, unitText } from "../words.ts";

const plotWidth = 240;

/** Where a ratio lies on a logarithmic axis from `1 / reach` to `reach`. */
function place(ratio: number, reach: number): number {
  return plotWidth / 2 + Math.max(-1, Math.min(1, Math.log(ratio) / Math.log(reach))) * (plotWidth / 2 - 16);
}

function ratioAxis(reach: number): SVGElement {
  const labels = [1 / reach, 1, reach].map((ratio) =>
    svg("text", { x: place(ratio, reach), y: 11 }, `${Number(ratio.toFixed(2))}×`),
  );
  return svg(
    "svg",
    { class: "ratio", width: plotWidth, height: 14, role: "img", "aria-label": "Ratio" },
    labels,
  );
}

function ratioPlot({ ratio, interval, verdict }: SeriesComparison, reach: number): SVGElement {
  return svg(
    "svg",
    { class: `ratio ${verdict}`, width: plotWidth, height: 20, "aria-hidden": "true" },
    svg("line", { class: "one", x1: plotWidth / 2, x2: plotWidth / 2, y1: -8, y2: 28 }),
    interval && svg("line", { x1: place(interval[0], reach), x2: place(interval[1], reach), y1: 10, y2: 10 }),
    ratio ? svg("circle", { cx: place(ratio, reach), cy: 10, r: 4 }) : null,
  );
}

function intervalText({ interval }: SeriesComparison): string {
  if (!interval) return "";
  return interval[1] > 100 * interval[0] ? "over 100× wide" : interval.map(change).join(" to ");
}

function seriesTable(group: Group, baseline: string): HTMLElement {
  const order = ["worse", "better", "inconclusive", "same"];
  // The points of a curve are in its chart, and here too only if they are worse.
  const hasHeadlines = group.series.some((one) => !curvePoint(one.name));
  const shown = group.series
    .filter((one) => !hasHeadlines || !curvePoint(one.name) || one.verdict === "worse")
    .sort((a, b) => order.indexOf(a.verdict) - order.indexOf(b.verdict));
  const furthest = Math.max(...shown.map(({ ratio }) => (ratio ? Math.max(ratio, 1 / ratio) : 1)));
  const reach = [1.25, 1.5, 2, 3].find((limit) => furthest <= limit * 0.97) ?? 4;
  const row = (one: SeriesComparison): Child[] => [
    h("span", { class: "series" }, seriesTitle(one)),
    figure(one.baseline),
    figure(one.value),
    h("small", {}, unitText(one.unit)),
    ratioPlot(one, reach),
    one.ratio ? change(one.ratio) : "–",
    h("small", {}, intervalText(one)),
    h("span", { title: one.reason }, badge(one.verdict)),
  ];
  return gradually(shown, 16, (some) =>
    table(
      [
        "Series",
        `>${baseline}`,
        `>${group.name}`,
        "",
        ratioAxis(reach),
        ">Change",
        "99% interval",
        "Verdict",
      ],
      some.map(row),
    ),
  );
}

function factsTable(group: Group, baseline: string): Child {
  const facts = Object.entries(group.differing_facts);
  const listed = (key: string, values: Fact[]): string =>
    values.map((value) => factText(value, key)).join(", ") || "unknown";
  if (facts.length === 0) return h("p", { class: "note" }, "No fact of the set-up differs.");
  return h(
    "div",
    { class: "facts" },
    table(
      ["Differing fact", ` ${baseline}`, ` ${group.name}`],
      facts.map(([key, sides]) => [
        h("span", { class: "series" }, key),
        listed(key, sides.baseline),
        listed(key, sides.values),
      ]),
    ),
  );
}

export function groupCard(group: Group, baseline: string): HTMLElement {
  const reasons = [...new Set(group.series.flatMap(({ reason }) => reason ?? []))].slice(0, 1);
  return card(
    [badge(group.verdict), ` ${group.name} against ${baseline}`],
    [`${counted(group.runs, "run")} of ${counted(group.gpus, "GPU")}, the last `, when(group.last_at)],
    factsTable(group, baseline),
    group.series.length > 0 && seriesTable(group, baseline),
    reasons.map((reason) => h("p", { class: "note" }, `Inconclusive: ${reason}`)),
  );
}

/** One chart for each size curve, with the baseline and the first groups overlaid. */
export function overlaidCurves({ baseline, groups }: Comparison): HTMLElement[] {
  const shown = groups.slice(0, mostCurves - 1);
  const points = shown.flatMap((group) =>
    group.series.flatMap((one) => {
      const point = one.params ? null : curvePoint(one.name);
      return point ? [{ ...one, ...point, group }] : [];
    }),
  );
  return [...groupBy(points, ({ name }) => name)]
    .filter(([, some]) => new Set(some.map(({ bytes }) => bytes)).size > 1)
    .map(([name, some]) => {
      const curves: Curve[] = [
        { label: baseline ?? "", points: new Map(some.map((one) => [one.bytes, one.baseline])) },
        ...shown.map((group) => ({
          label: group.name,
          points: new Map(some.filter((one) => one.group === group).map((one) => [one.bytes, one.value])),
        })),
      ];
      return card(name, "by size", curveChart(`${name} by size`, some[0]?.unit ?? "", curves));
    });
}
