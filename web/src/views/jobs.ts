import { address, changed } from "../address.ts";
import { request, type Visit } from "../api.ts";
import { type Child, fill, h } from "../dom.ts";
import { attempt, badge, card, empty, field, gradually, select, table, title, when } from "../parts.ts";
import type { Job, JobHost, JobSummary, List } from "../types.ts";
import { counted, workText } from "../words.ts";
import { workFields, workForm, workOf } from "./work_form.ts";

const mostFollowed = 5;

function pathOf(id: string): string {
  return `v1/jobs/${encodeURIComponent(id)}`;
}

function progressBar(share: number, text: string): Child {
  return h(
    "span",
    { class: "progress" },
    h("progress", { value: share, max: 1, "aria-label": "Progress" }),
    h("small", {}, text),
  );
}

function shareDone({ status, progress }: JobHost): number {
  if (status !== "queued" && status !== "running") return 1;
  return progress?.total ? progress.done / progress.total : 0;
}

function outcome(job: JobSummary | Job): Child {
  const counts = Object.entries(job.host_counts)
    .map(([status, count]) => `${count} ${status}`)
    .join(", ");
  if (job.finished_at || !("hosts" in job)) return counts;
  const done = job.hosts.reduce((sum, host) => sum + shareDone(host), 0) / job.hosts.length;
  return progressBar(done, (job.hosts.length === 1 && job.hosts[0]?.progress?.current) || counts);
}

function cancelButton(visit: Visit, job: JobSummary): Child {
  const cancel = (): Promise<void> =>
    attempt(() => request("DELETE", `${pathOf(job.id)}?runs=false`).then(visit.refresh));
  return (
    !job.finished_at &&
    h("button", { id: `cancel-${job.id}`, type: "button", class: "small", onclick: cancel }, "Cancel")
  );
}

/** Shows what `read` gives, and again whenever that changes. It reads often while a job is open. */
async function live<Jobs extends JobSummary[]>(
  visit: Visit,
  read: () => Promise<Jobs>,
  show: (jobs: Jobs) => Child,
): Promise<HTMLElement> {
  const box = h("div");
  let shown = "";
  const update = async (): Promise<number> => {
    const jobs = await read();
    if (JSON.stringify(jobs) !== shown) fill(box, show(jobs));
    shown = JSON.stringify(jobs);
    return jobs.some((job) => !job.finished_at) ? 500 : 5000;
  };
  visit.repeat(await update(), update);
  return box;
}

export function hostTable(hosts: JobHost[]): HTMLElement {
  const row = (host: JobHost): Child[] => [
    h("a", { href: address("gpu", { host: host.name }) }, host.name),
    badge(host.status),
    host.progress ? progressBar(shareDone(host), host.progress.current) : host.reason,
  ];
  const unwellFirst = hosts.toSorted(
    (a, b) => Number(a.status === "succeeded") - Number(b.status === "succeeded"),
  );
  return gradually(unwellFirst, 50, (some) => table(["Host", "Status", "Detail"], some.map(row)));
}

function jobView(visit: Visit, id: string): Promise<Child> {
  return live<[Job]>(
    visit,
    async () => [await visit.get<Job>(pathOf(id), { runs: "false" })],
    ([job]) => [
      title(
        `Job: ${workText(job.request)}`,
        [
          badge(job.status),
          ` ${job.id} · created `,
          when(job.created_at),
          ` · ${counted(job.run_count, "run")}`,
        ],
        cancelButton(visit, job),
      ),
      card("Hosts", outcome(job), hostTable(job.hosts)),
    ],
  );
}

function jobList(visit: Visit): Promise<HTMLElement> {
  let next: string | null = null;
  const read = async (): Promise<JobSummary[]> => {
    const page = await visit.get<List<JobSummary>>("v1/jobs", {
      limit: 25,
      cursor: visit.params.get("cursor"),
    });
    next = page.next;
    const followed = page.items.filter((job) => job.status === "running").slice(0, mostFollowed);
    return Promise.all(
      page.items.map((job) =>
        followed.includes(job) ? visit.get<Job>(pathOf(job.id), { runs: "false" }) : job,
      ),
    );
  };
  const row = (job: JobSummary): Child[] => [
    badge(job.status),
    [
      h("a", { id: `job-${job.id}`, href: address("jobs", { id: job.id }) }, workText(job.request)),
      job.schedule && h("small", {}, " scheduled"),
    ],
    job.request.hosts?.join(", ") || "the daemon's host",
    outcome(job),
    when(job.created_at),
    cancelButton(visit, job),
  ];
  return live(visit, read, (jobs) =>
    jobs.length === 0
      ? empty(
          "No job has run yet.",
          "Start one above. The quick suite takes a few seconds, and skips a GPU that others are using.",
        )
      : card(
          "Latest jobs",
          next && h("a", { href: changed({ cursor: next }) }, "Earlier jobs"),
          table(["Status", "Work", "For", "Hosts", "Created", ">"], jobs.map(row)),
        ),
  );
}

export async function jobsView(visit: Visit): Promise<Child> {
  const id = visit.params.get("id");
  if (id) return jobView(visit, id);
  const form = workForm(
    {
      method: "POST",
      path: "v1/jobs",
      label: "Start",
      body: (values) => ({ ...workOf(values), if_busy: values.get("if_busy") }),
      done: visit.refresh,
    },
    workFields({ suite: visit.params.get("suite") ?? undefined, hosts: visit.params.getAll("hosts") }),
    field("If busy", select("if_busy", ["skip", "wait"], "skip")),
  );
  return [title("Jobs"), card("Start a job", null, form), await jobList(visit)];
}
