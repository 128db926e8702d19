import { address } from "../address.ts";
import { request, type Visit } from "../api.ts";
import { type Child, groupBy, h } from "../dom.ts";
import { attempt, badge, card, code, empty, field, input, table, title, when } from "../parts.ts";
import type { List, Schedule } from "../types.ts";
import { workText } from "../words.ts";
import { hostTable } from "./jobs.ts";
import { workFields, workForm, workOf } from "./work_form.ts";

function pathOf({ id }: Schedule): string {
  return `v1/schedules/${encodeURIComponent(id)}`;
}

function editor(visit: Visit, schedule?: Schedule): HTMLElement {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const shown: Partial<Schedule> = schedule ?? {
    cron: "0 3 * * *",
    time_zone: zone,
    spread_s: 0,
    window_s: 3600,
  };
  const minutes = (name: string, seconds = 0): HTMLElement =>
    input(name, seconds / 60, { type: "number", min: 0, max: 1440, step: "any", required: true });
  const body = (values: FormData): Record<string, unknown> => ({
    name: values.get("name") || null,
    cron: values.get("cron"),
    time_zone: values.get("time_zone"),
    spread_s: Math.round(Number(values.get("spread")) * 60),
    window_s: Math.round(Number(values.get("window")) * 60),
    ...workOf(values),
    // The form cannot show a pattern, which takes the place of a suite.
    ...(schedule?.pattern && !schedule.suite ? { suite: null } : {}),
  });
  const leave = (): void => {
    location.hash = address("schedules");
  };
  const submission = schedule
    ? ({ method: "PATCH", path: pathOf(schedule), label: "Save", body, done: leave } as const)
    : ({ method: "POST", path: "v1/schedules", label: "Create", body, done: visit.refresh } as const);
  return workForm(
    submission,
    field("Name", input("name", shown.name, { placeholder: "nightly" }), true),
    field("Cron: minute, hour, day, month, weekday", input("cron", shown.cron, { required: true }), true),
    field("Time zone", input("time_zone", shown.time_zone, { required: true }), true),
    field("Spread, minutes", minutes("spread", shown.spread_s)),
    field("Wait, minutes", minutes("window", shown.window_s)),
    h("hr"),
    workFields(shown),
  );
}

function row(visit: Visit, schedule: Schedule): Child[] {
  const name = schedule.name || schedule.id;
  const action = (id: string, label: string, act: () => Promise<unknown>): HTMLElement =>
    h(
      "button",
      {
        id: `${id}-${schedule.id}`,
        type: "button",
        class: "small",
        onclick: () => attempt(() => act().then(visit.refresh)),
      },
      label,
    );
  const remove = async (): Promise<unknown> =>
    confirm(`Delete the schedule ${name}? Its runs stay.`) && request("DELETE", pathOf(schedule));
  const actions = h(
    "div",
    { class: "actions" },
    h("a", { class: "button small", href: address("schedules", { id: schedule.id }) }, "Edit"),
    action("pause", schedule.paused ? "Resume" : "Pause", () =>
      request("PATCH", pathOf(schedule), { paused: !schedule.paused }),
    ),
    action("delete", "Delete", remove),
  );
  const outcomes = [...groupBy(schedule.last_outcomes, ({ status }) => status)].map(([status, hosts]) => [
    badge(status, `${hosts.length} ${status}`),
    " ",
  ]);
  return [
    name,
    [code(schedule.cron), " ", h("small", {}, schedule.time_zone)],
    workText(schedule),
    schedule.hosts?.join(", ") || "the daemon's host",
    schedule.paused ? badge("paused") : when(schedule.next_firings[0]),
    outcomes.length > 0 ? outcomes : "–",
    schedule.from_hub ? "set by the hub" : actions,
  ];
}

export async function schedulesView(visit: Visit): Promise<Child> {
  const { items } = await visit.all<List<Schedule>>("v1/schedules");
  const edited = items.find(({ id }) => id === visit.params.get("id"));
  if (edited) {
    return [
      title(
        `Schedule: ${edited.name || edited.id}`,
        edited.paused ? "Paused" : ["Next firing ", when(edited.next_firings[0])],
      ),
      card("Edit", null, editor(visit, edited)),
      edited.last_outcomes.length > 0 && card("Last outcome", null, hostTable(edited.last_outcomes)),
    ];
  }
  return [
    title("Schedules"),
    items.length === 0
      ? empty(
          "There is no schedule yet.",
          "Create one below. A nightly sweep is what lets gpumem say when a GPU slowed down, and why.",
        )
      : card(
          "Sweeps",
          null,
          table(
            ["Name", "When", "Work", "For", "Next", "Last outcome", ">"],
            items.map((schedule) => row(visit, schedule)),
          ),
        ),
    card("New schedule", null, editor(visit)),
  ];
}
