import uPlot from "uplot";
import { h } from "./dom.ts";
import type { Timeline } from "./types.ts";
import { change, figure, size, unitText } from "./words.ts";

export interface Curve {
  label: string;
  points: Map<number, number>;
}

const font = "11px Inter, system-ui, sans-serif";
const dashes = [[], [], [6, 4], [6, 4], [2, 3], [2, 3]];
export const mostCurves = dashes.length;

/** A canvas needs the colour that a CSS variable comes to in the present theme. */
function colour(variable: string): string {
  const probe = document.body.appendChild(h("span"));
  probe.style.color = `var(--${variable})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}

function axis(more: uPlot.Axis): uPlot.Axis {
  return {
    stroke: colour("muted"),
    font,
    labelFont: font,
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
    ...more,
  };
}

/** The plot is made once its box has a width, and follows that width. */
function plot(label: string, options: Omit<uPlot.Options, "width">, data: uPlot.AlignedData): HTMLElement {
  const box = h("div", {
    class: "chart",
    role: "img",
    "aria-label": label,
    "--height": `${options.height}px`,
  });
  let chart: uPlot | undefined;
  const observer = new ResizeObserver(() => {
    if (!box.isConnected) {
      observer.disconnect();
      chart?.destroy();
    } else if (!chart) {
      chart = new uPlot({ ...options, width: box.clientWidth }, data, box);
    } else if (chart.width !== box.clientWidth) {
      chart.setSize({ width: box.clientWidth, height: options.height });
    }
  });
  observer.observe(box);
  return box;
}

function valueAxis(unit: string): uPlot.Axis {
  return axis({ size: 46, label: unitText(unit), labelSize: 16 });
}

const fromZero: uPlot.Scale = { range: (_plot, _least, most) => [0, most * 1.15] };

function inUnit(unit: string): uPlot.Series.Value {
  return (_plot, value) => (value === null ? "" : `${figure(value)} ${unitText(unit)}`);
}

/** Figures against sizes, which lie on a logarithmic axis. */
export function curveChart(label: string, unit: string, curves: Curve[]): HTMLElement {
  const sizes = [...new Set(curves.flatMap((curve) => [...curve.points.keys()]))].sort((a, b) => a - b);
  const series = curves.map((curve, i): uPlot.Series => {
    const stroke = colour(`series-${i + 1}`);
    return {
      label: curve.label,
      stroke,
      width: 2,
      dash: dashes[i]?.map((length) => length * devicePixelRatio),
      spanGaps: true,
      points: { show: true, size: 5, fill: i % 2 ? colour("surface") : stroke },
      value: inUnit(unit),
    };
  });
  const sizeAxis = axis({
    size: 28,
    space: 62,
    incrs: [1, 2, 4, 5, 10, 20],
    values: (_plot, powers) => powers.map((power) => size(2 ** power)),
  });
  return plot(
    label,
    {
      height: 220,
      padding: [8, 24, 0, 0],
      cursor: { y: false, drag: { x: false } },
      scales: { x: { time: false }, y: fromZero },
      axes: [sizeAxis, valueAxis(unit)],
      series: [
        { label: "size", value: (_plot, power) => (power === null ? "" : size(2 ** power)) },
        ...series,
      ],
    },
    [sizes.map(Math.log2), ...curves.map((curve) => sizes.map((bytes) => curve.points.get(bytes) ?? null))],
  );
}

interface Mark {
  at: string;
  text: string;
  stroke: string;
  isStep: boolean;
}

/** Steps are solid lines named at the top, and changed facts dashed lines named at the bottom. */
function drawMarks(chart: uPlot, marks: Mark[]): void {
  const { ctx, bbox } = chart;
  const scale = devicePixelRatio;
  ctx.save();
  ctx.font = font.replace("11", String(11 * scale));
  ctx.textBaseline = "middle";
  ctx.lineWidth = 1.5 * scale;
  let factsNamed = 0;
  for (const mark of marks) {
    const x = chart.valToPos(Date.parse(mark.at) / 1000, "x", true);
    if (x < bbox.left || x > bbox.left + bbox.width + 1) continue;
    ctx.strokeStyle = ctx.fillStyle = mark.stroke;
    ctx.setLineDash(mark.isStep ? [] : [4 * scale, 4 * scale]);
    ctx.beginPath();
    ctx.moveTo(x, bbox.top);
    ctx.lineTo(x, bbox.top + bbox.height);
    ctx.stroke();
    const toTheLeft = x > bbox.left + bbox.width / 2;
    ctx.textAlign = toTheLeft ? "right" : "left";
    const y = mark.isStep
      ? bbox.top + 7 * scale
      : bbox.top + bbox.height - (10 + 14 * (factsNamed++ % 3)) * scale;
    ctx.fillText(mark.text, x + (toTheLeft ? -6 : 6) * scale, y);
  }
  ctx.restore();
}

export function historyChart(label: string, timeline: Timeline): HTMLElement {
  const marks: Mark[] = [
    ...timeline.fact_changes.map(({ at, fact }) => ({
      at,
      text: fact,
      stroke: colour("muted"),
      isStep: false,
    })),
    ...timeline.steps.map(({ at, ratio }) => ({
      at,
      text: change(ratio),
      stroke: colour("series-2"),
      isStep: true,
    })),
  ];
  const stroke = colour("series-1");
  const hour = 3600;
  return plot(
    label,
    {
      height: 190,
      padding: [8, 16, 0, 0],
      cursor: { y: false },
      scales: {
        x: { range: (_plot, first, last) => (first === last ? [first - hour, last + hour] : [first, last]) },
        y: { range: (_plot, least, most) => [least * 0.85, most * 1.12] },
      },
      axes: [axis({ size: 40, space: 70 }), valueAxis(timeline.unit)],
      series: [
        { label: "time", value: (_plot, at) => (at === null ? "" : new Date(at * 1000).toLocaleString()) },
        {
          label: timeline.name,
          stroke,
          width: 1.5,
          points: { show: timeline.points.length < 40, size: 5, fill: stroke },
          value: inUnit(timeline.unit),
        },
      ],
      hooks: { draw: [(chart) => drawMarks(chart, marks)] },
    },
    [timeline.points.map(({ at }) => Date.parse(at) / 1000), timeline.points.map(({ value }) => value)],
  );
}
