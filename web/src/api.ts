import { type Query, queryText } from "./address.ts";
import type { List } from "./types.ts";

export class Refusal extends Error {
  status: number;

  constructor(status: number, detail: string) {
    super(detail);
    this.status = status;
  }
}

const tokenKey = "gpumem.token";

export function token(): string | null {
  return sessionStorage.getItem(tokenKey) ?? localStorage.getItem(tokenKey);
}

export function setToken(value: string | null, remember = false): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(tokenKey);
  if (value) (remember ? localStorage : sessionStorage).setItem(tokenKey, value);
}

/** Paths are relative, so that the dashboard works under a reverse proxy's prefix. */
export async function request(
  method: string,
  target: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Response> {
  const headers: Record<string, string> = token() ? { Authorization: `Bearer ${token()}` } : {};
  const reply = await fetch(target, { method, headers, body: body && JSON.stringify(body), signal }).catch(
    () => {
      throw new Refusal(0, "The daemon does not answer. Check that `gpumem serve` is running.");
    },
  );
  if (reply.ok) return reply;
  const problem: { detail?: string } = await reply.json().catch(() => ({}));
  throw new Refusal(reply.status, problem.detail ?? `The reply had status ${reply.status}.`);
}

export function curl(method: string, target: string, body?: object): string {
  const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  const words = ["curl"];
  if (method !== "GET" && !(method === "POST" && body)) words.push("-X", method);
  if (token()) words.push('-H "Authorization: Bearer $GPUMEM_TOKEN"');
  words.push(quoted(new URL(".", location.href).href + target));
  if (body) words.push("-d", quoted(JSON.stringify(body)));
  return words.join(" ");
}

/** One showing of a view. It notes what the view reads, and ends when the user moves on. */
export class Visit {
  params: URLSearchParams;
  signal: AbortSignal;
  refresh: () => void;
  commands = new Set<string>();

  constructor(params: URLSearchParams, signal: AbortSignal, refresh: () => void) {
    this.params = params;
    this.signal = signal;
    this.refresh = refresh;
  }

  get filter(): Query {
    return {
      where: this.params.getAll("where"),
      since: this.params.get("since"),
      until: this.params.get("until"),
    };
  }

  read(path: string, query: Query = {}): Promise<Response> {
    const target = path + queryText(query);
    this.commands.add(curl("GET", target));
    return request("GET", target, undefined, this.signal);
  }

  async get<Reply>(path: string, query: Query = {}): Promise<Reply> {
    return (await this.read(path, query)).json();
  }

  /** The first page of a list, with the items of all its pages. */
  async all<Reply extends List<unknown>>(path: string, query: Query = {}): Promise<Reply> {
    const whole = await this.get<Reply>(path, query);
    while (whole.next) {
      const page = await this.get<Reply>(path, { ...query, cursor: whole.next });
      whole.items.push(...page.items);
      whole.next = page.next;
    }
    return whole;
  }

  /** Calls `step` again and again, resting for as many milliseconds as it returns. */
  repeat(rest: number, step: () => Promise<number>): void {
    const afterFailure = 5000;
    setTimeout(async () => {
      if (!this.signal.aborted)
        this.repeat(document.hidden ? rest : await step().catch(() => afterFailure), step);
    }, rest);
  }
}
