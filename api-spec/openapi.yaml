openapi: 3.1.0
info:
  title: gpumem
  version: 0.1.0
  description: |
    Profiles GPU memory, on one machine or across a fleet.

    Bodies are JSON, whatever their content type, and stop at 32 levels and 16 MiB (1 MiB unless they bring runs).
    Times are RFC 3339, and GB is
    10^9 bytes. An unknown query parameter is refused. Errors are RFC 9457 problems whose `detail` names the
    field and the cure.

    A daemon with no tokens serves only its own machine. From the first token on, each operation needs a token
    with one of the scopes that its `security` lists.
servers:
  - url: http://127.0.0.1:7460
    description: The default address
tags:
  - {name: Jobs, description: Asking for measurements.}
  - {name: Runs, description: What has been measured.}
  - {name: Inventory, description: 'Benchmarks, hosts and GPUs.'}
  - {name: Schedules, description: Sweeps that fire by themselves.}
  - {name: Fleet, description: The link between agents and their hub.}
  - {name: Analysis, description: Verdicts on stored runs.}
  - {name: Daemon, description: The daemon itself.}

paths:
  /healthz:
    get:
      operationId: getHealth
      tags: [Daemon]
      summary: Tell that the daemon is alive
      description: Touches neither the GPUs nor the stored runs.
      security: []
      responses:
        '200':
          description: It is alive.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: {type: string, const: ok}
        default: {$ref: '#/components/responses/Problem'}

  /openapi.yaml:
    get:
      operationId: getSpec
      tags: [Daemon]
      summary: Get this description
      description: The description of the API that this daemon was built with.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      responses:
        '200':
          description: An OpenAPI 3.1 document.
          content:
            application/yaml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Problem'}

  /v1/jobs:
    post:
      operationId: createJob
      tags: [Jobs]
      summary: Queue a job
      description: >-
        An empty body asks for the quick suite on this machine. An unknown field or benchmark, or a host or GPU
        that matches nothing, is a 400; a full queue is a 429. A refused job leaves nothing stored.
      security: [{token: [run]}, {token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/wait'
        - $ref: '#/components/parameters/runs'
      requestBody:
        description: What to measure.
        content:
          application/json:
            schema: {$ref: '#/components/schemas/JobRequest'}
            example: {suite: link, hosts: [label.rack=a3]}
      responses:
        '200': {$ref: '#/components/responses/Job'}
        '202':
          description: The job is queued or running.
          headers:
            Location:
              description: Where to follow it.
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Job'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      operationId: listJobs
      tags: [Jobs]
      summary: List jobs
      description: Newest first, without their hosts and runs. Dates apply to `created_at`.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - name: status
          in: query
          description: Only jobs in this state.
          schema: {$ref: '#/components/schemas/JobStatus'}
        - name: schedule
          in: query
          description: Only the jobs that the schedule with this id fired.
          schema: {type: string}
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of jobs.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/JobSummary'}}
                  next: {$ref: '#/components/schemas/Next'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/jobs/{id}:
    parameters:
      - $ref: '#/components/parameters/id'
      - $ref: '#/components/parameters/wait'
      - $ref: '#/components/parameters/runs'
    get:
      operationId: getJob
      tags: [Jobs]
      summary: Follow a job
      description: Each host's state and progress, and the runs so far.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      responses:
        '200': {$ref: '#/components/responses/Job'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: cancelJob
      tags: [Jobs]
      summary: Cancel a job
      description: >-
        What it has measured is kept, and a job that has ended stays as it is. Here `wait` is 5 unless given.
      security: [{token: [run]}, {token: [admin]}]
      responses:
        '200': {$ref: '#/components/responses/Job'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/runs:
    post:
      operationId: storeRuns
      tags: [Runs]
      summary: Store runs
      description: >-
        Stores all of them or none, durably before it answers. The same run again changes nothing, and does not
        bring back one that was deleted. A known `id` with other content is a 409. An agent's token may post only
        its own host's runs.
      security: [{token: [run]}, {token: [agent]}, {token: [admin]}]
      parameters:
        - name: agent
          in: query
          description: The sender's name for `received_from`, where no token tells it.
          schema: {type: string}
        - name: clock
          in: query
          description: >-
            The time by the clock that dated these runs. If it is two minutes or more off, the runs take their
            places in history as if it had been right. Their documents stay as posted.
          schema: {$ref: '#/components/schemas/Time'}
      requestBody:
        description: A run, or an array of runs.
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: '#/components/schemas/Run'
                - {type: array, items: {$ref: '#/components/schemas/Run'}}
            example:
              id: run-1
              started_at: '2027-01-02T03:00:00Z'
              facts: {host.name: lab-01}
              measurements: [{series: copy.h2d.pinned, value: 55.4, unit: GB/s}]
      responses:
        '200':
          description: None of them was new.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RunReceipts'}
        '201':
          description: At least one was new.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RunReceipts'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      operationId: listRuns
      tags: [Runs]
      summary: List runs
      description: Whole documents, latest start first. A page also ends once it has passed 8 MiB.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/where'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of runs.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Run'}}
                  next: {$ref: '#/components/schemas/Next'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/runs/{id}:
    parameters:
      - $ref: '#/components/parameters/id'
    get:
      operationId: getRun
      tags: [Runs]
      summary: Get a run
      description: The document as it was posted, with when and from whom it was received.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      responses:
        '200':
          description: The run.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Run'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteRun
      tags: [Runs]
      summary: Delete a run
      description: For good. Its id is remembered, so that delivering it again does not bring it back.
      security: [{token: [admin]}]
      responses:
        '204': {description: It is deleted.}
        default: {$ref: '#/components/responses/Problem'}

  /v1/benchmarks:
    get:
      operationId: listBenchmarks
      tags: [Inventory]
      summary: List the benchmarks
      description: Every series that this version measures, on one page.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      responses:
        '200':
          description: The catalogue.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Benchmark'}}
                  next: {$ref: '#/components/schemas/Next'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/hosts:
    get:
      operationId: listHosts
      tags: [Inventory]
      summary: List hosts
      description: By name. A host fits `where` by its own facts or by a GPU's. Dates apply to its last run.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/where'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/retired'
        - $ref: '#/components/parameters/inventoryLimit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of hosts.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Host'}}
                  next: {$ref: '#/components/schemas/Next'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/hosts/{name}:
    parameters:
      - {name: name, in: path, required: true, description: The host's present name., schema: {type: string}}
    get:
      operationId: getHost
      tags: [Inventory]
      summary: Get a host
      description: One host, retired or not.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      responses:
        '200': {$ref: '#/components/responses/Host'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: retireHost
      tags: [Inventory]
      summary: Retire a host
      description: It and its GPUs leave the lists, and no selector matches it. Its runs stay.
      security: [{token: [admin]}]
      responses:
        '200': {$ref: '#/components/responses/Host'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: changeHost
      tags: [Inventory]
      summary: Retire a host, or bring it back
      description: Sets whether the host is retired.
      security: [{token: [admin]}]
      requestBody: {$ref: '#/components/requestBodies/Retirement'}
      responses:
        '200': {$ref: '#/components/responses/Host'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/gpus:
    get:
      operationId: listGpus
      tags: [Inventory]
      summary: List GPUs
      description: By id. Dates apply to a GPU's last run.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - name: status
          in: query
          description: Only GPUs in this state.
          schema: {$ref: '#/components/schemas/GpuStatus'}
        - $ref: '#/components/parameters/where'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/retired'
        - $ref: '#/components/parameters/inventoryLimit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of GPUs.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Gpu'}}
                  next: {$ref: '#/components/schemas/Next'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/gpus/{id}:
    parameters:
      - $ref: '#/components/parameters/id'
    get:
      operationId: getGpu
      tags: [Inventory]
      summary: Get a GPU
      description: One GPU, retired or not.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      responses:
        '200': {$ref: '#/components/responses/Gpu'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: retireGpu
      tags: [Inventory]
      summary: Retire a GPU
      description: It leaves the lists and is no longer missed, until it turns up anew. Its runs stay.
      security: [{token: [admin]}]
      responses:
        '200': {$ref: '#/components/responses/Gpu'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: changeGpu
      tags: [Inventory]
      summary: Retire a GPU, or bring it back
      description: Sets whether the GPU is retired.
      security: [{token: [admin]}]
      requestBody: {$ref: '#/components/requestBodies/Retirement'}
      responses:
        '200': {$ref: '#/components/responses/Gpu'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/schedules:
    post:
      operationId: createSchedule
      tags: [Schedules]
      summary: Create a schedule
      description: It needs `cron`. A bad expression or zone, or hosts that match nothing, is a 400.
      security: [{token: [admin]}]
      requestBody: {$ref: '#/components/requestBodies/Schedule'}
      responses:
        '201': {$ref: '#/components/responses/Schedule'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      operationId: listSchedules
      tags: [Schedules]
      summary: List schedules
      description: On an agent, these include its copies of the hub's.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/inventoryLimit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of schedules.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Schedule'}}
                  next: {$ref: '#/components/schemas/Next'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/schedules/{id}:
    parameters:
      - {name: id, in: path, required: true, description: Its id or its name., schema: {type: string}}
    get:
      operationId: getSchedule
      tags: [Schedules]
      summary: Get a schedule
      description: With its next firings, and the last outcome on each host.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - {name: after, in: query, description: Show the firings after this time rather than now., schema: {type: string}}
      responses:
        '200': {$ref: '#/components/responses/Schedule'}
        default: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: changeSchedule
      tags: [Schedules]
      summary: Change or pause a schedule
      description: Each field that is given is replaced, and one that is null returns to its default.
      security: [{token: [admin]}]
      requestBody: {$ref: '#/components/requestBodies/Schedule'}
      responses:
        '200': {$ref: '#/components/responses/Schedule'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteSchedule
      tags: [Schedules]
      summary: Delete a schedule
      description: The jobs that it has fired go on, and their runs stay.
      security: [{token: [admin]}]
      responses:
        '204': {description: It is deleted.}
        default: {$ref: '#/components/responses/Problem'}

  /v1/delivery:
    get:
      operationId: getDelivery
      tags: [Fleet]
      summary: See how this agent's runs are getting to its hub
      description: Rejected runs stay here, and are offered again whenever the agent joins anew.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      responses:
        '200':
          description: The state of the link.
          content:
            application/json:
              schema:
                type: object
                required: [hub, connected, problem, last_contact_at, undelivered, rejected]
                properties:
                  hub: {type: [string, 'null'], description: Null on a daemon that is no agent.}
                  connected: {type: boolean}
                  problem: {type: [string, 'null']}
                  last_contact_at: {$ref: '#/components/schemas/MaybeTime'}
                  undelivered: {type: integer}
                  rejected:
                    type: array
                    items:
                      type: object
                      required: [id, reason]
                      properties:
                        id: {type: string}
                        reason: {type: string}
        default: {$ref: '#/components/responses/Problem'}

  /v1/agent/join:
    post:
      operationId: joinHub
      tags: [Fleet]
      summary: Join as an agent
      description: An agent calls this when it starts, when its GPUs change, and when told `join_again`.
      security: [{token: [agent]}, {token: [admin]}]
      requestBody:
        description: Who it is, and what it has.
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, identity, session]
              properties:
                name: {type: string}
                identity: {type: string, description: 'Random, and kept in its data folder.'}
                session: {type: string, description: 'Random, and new for each process.'}
                secret: {type: string, description: 'With an enrolment token, this becomes its own token.'}
                version: {type: string}
                facts: {$ref: '#/components/schemas/Facts'}
                gpus: {type: array, items: {$ref: '#/components/schemas/Facts'}}
                problem: {type: string, description: Why it has no GPUs.}
      responses:
        '200':
          description: It has joined.
          content:
            application/json:
              schema:
                type: object
                required: [hub, use_secret, poll_ms]
                properties:
                  hub: {type: string, description: The hub's identity. An agent delivers all its runs to a new one.}
                  use_secret: {type: boolean, description: Whether `secret` is its token from now on.}
                  poll_ms: {type: integer, description: The longest that a poll is held.}
        default: {$ref: '#/components/responses/Problem'}

  /v1/agent/poll:
    post:
      operationId: pollHub
      tags: [Fleet]
      summary: Wait for orders
      description: Answers as soon as the agent lacks a job or a schedule, or has a job that is cancelled.
      security: [{token: [agent]}, {token: [admin]}]
      requestBody: {$ref: '#/components/requestBodies/AgentState'}
      responses:
        '200':
          description: What it is to do. Times are by the hub's `clock`.
          content:
            application/json:
              schema:
                type: object
                required: [start, cancel, schedules_version, clock]
                properties:
                  start:
                    type: array
                    items:
                      type: object
                      required: [job, request, created_at, gpus]
                      properties:
                        job: {type: string}
                        request: {$ref: '#/components/schemas/JobRequest'}
                        schedule: {type: [string, 'null']}
                        created_at: {$ref: '#/components/schemas/Time'}
                        gpus: {type: array, items: {type: string}}
                        not_before: {$ref: '#/components/schemas/MaybeTime'}
                        not_after: {$ref: '#/components/schemas/MaybeTime'}
                  cancel: {type: array, items: {type: string}}
                  schedules_version: {type: string}
                  schedules:
                    type: object
                    description: By id; only if the agent has another version.
                    additionalProperties: {$ref: '#/components/schemas/ScheduleFields'}
                  clock: {$ref: '#/components/schemas/Time'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/agent/report:
    post:
      operationId: reportToHub
      tags: [Fleet]
      summary: Report on jobs
      description: An agent reports a job's end once it has posted that job's runs to `/v1/runs`.
      security: [{token: [agent]}, {token: [admin]}]
      requestBody: {$ref: '#/components/requestBodies/AgentState'}
      responses:
        '204': {description: The report is stored.}
        default: {$ref: '#/components/responses/Problem'}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Made by `gpumem token create`, with the scope `read`, `run`, `agent` or `admin`.

  parameters:
    id: {name: id, in: path, required: true, description: 'Its id, percent-encoded.', schema: {type: string}}
    wait:
      name: wait
      in: query
      description: Answer as soon as the job ends, but within this many seconds.
      schema: {type: number, minimum: 0, maximum: 3600}
    runs:
      name: runs
      in: query
      description: With `false`, the reply's `runs` is left empty.
      schema: {type: boolean, default: true}
    where:
      name: where
      in: query
      description: >-
        `FACT=PATTERN`, where `*` is a wildcard. The same fact twice means either, and different facts mean both.
        For runs, `run.id` and `job.id` count as facts.
      schema: {type: array, items: {type: string}}
      example: [host.name=lab-*]
    since: {name: since, in: query, description: From this date or RFC 3339 time on., schema: {type: string}}
    until: {name: until, in: query, description: Before this date or RFC 3339 time., schema: {type: string}}
    limit:
      name: limit
      in: query
      description: The most items on a page.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
    inventoryLimit:
      name: limit
      in: query
      description: The most entries on a page.
      schema: {type: integer, minimum: 1, maximum: 100000, default: 1000}
    cursor: {name: cursor, in: query, description: The `next` of the page before., schema: {type: string}}
    retired:
      name: retired
      in: query
      description: With `true`, the retired ones are listed too.
      schema: {type: boolean, default: false}

  requestBodies:
    Schedule:
      description: When to measure what.
      required: true
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ScheduleFields'}
          example: {name: nightly, cron: 0 3 * * *, time_zone: Europe/Berlin, hosts: ['*'], spread_s: 1800}
    AgentState:
      description: Where the agent stands.
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [session]
            properties:
              session: {type: string}
              schedules_version: {type: string}
              clock: {$ref: '#/components/schemas/Time'}
              paused: {type: boolean}
              undelivered: {type: integer}
              rejected: {type: integer}
              tasks:
                type: array
                description: The hub's jobs that it has, until it has reported their end.
                items:
                  type: object
                  required: [job, status]
                  properties:
                    job: {type: string}
                    status: {$ref: '#/components/schemas/JobStatus'}
                    reason: {type: string}
                    progress: {oneOf: [{$ref: '#/components/schemas/Progress'}, {type: 'null'}]}
                    schedule: {type: [string, 'null']}
                    created_at: {$ref: '#/components/schemas/Time'}
    Retirement:
      description: Whether it is to be retired.
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [retired]
            additionalProperties: false
            properties:
              retired: {type: boolean}

  responses:
    Problem:
      description: The request was refused, or the daemon cannot serve it now.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    Job:
      description: The job as it stands.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Job'}
    Schedule:
      description: The schedule as it stands.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Schedule'}
    Host:
      description: The host as it stands.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Host'}
    Gpu:
      description: The GPU as it stands.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Gpu'}

  schemas:
    Time: {description: A moment., type: string, format: date-time}
    MaybeTime: {description: 'A moment, or null if there is none.', type: [string, 'null'], format: date-time}
    Next: {description: 'The `cursor` for the next page, or null on the last.', type: [string, 'null']}
    Names:
      description: One name, or several.
      oneOf:
        - type: [string, integer]
        - {type: array, minItems: 1, items: {type: [string, integer]}}
    Suite: {description: A standard set of series., type: string, enum: [link, quick, unified, full]}
    Labels:
      description: Stamped on runs as the facts `label.KEY`. A machine's own labels win.
      type: object
      maxProperties: 32
      additionalProperties: {type: [string, number, boolean]}
    Facts:
      description: What describes a set-up, such as `host.name`, `gpu.uuid` and `driver.version`. Unknown is absent.
      type: object
      maxProperties: 500
      additionalProperties: {type: [string, number, boolean]}
    Problem:
      description: An error, as RFC 9457 has it.
      type: object
      required: [type, title, status, detail]
      additionalProperties: false
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: The cause and the cure.}
        code: {type: string, description: Set where an agent must tell one refusal from another.}

    Pattern:
      description: Your own round trip, for `roundtrip.*`. In each round the CPU and then the GPU go over one buffer.
      type: object
      additionalProperties: false
      properties:
        size: {type: [string, integer], description: 'From 4KiB to 16GiB; 20MB unless given.'}
        rounds: {type: integer, minimum: 1, maximum: 1000, default: 10}
        touched: {type: number, exclusiveMinimum: 0, maximum: 1, default: 1, description: The share of its pages.}
        order: {type: string, enum: [sequential, random], default: sequential}
        writer: {type: string, enum: [both, cpu, gpu], default: both}
    JobRequest:
      description: >-
        What to measure. Give `suite` or `benchmarks`, whose names may hold `*` and `@SIZE`. Each of `hosts` is a
        name, a pattern or `label.KEY=VALUE`; without it the job is for this machine. Each of `gpus` is an index or
        a UUID; without it the job is for all.
      type: object
      additionalProperties: false
      properties:
        suite: {$ref: '#/components/schemas/Suite'}
        benchmarks: {$ref: '#/components/schemas/Names'}
        hosts: {$ref: '#/components/schemas/Names'}
        gpus: {$ref: '#/components/schemas/Names'}
        labels: {$ref: '#/components/schemas/Labels'}
        repeat: {type: integer, minimum: 1, maximum: 100, default: 1, description: 'Separate runs, each in a new worker.'}
        if_busy:
          type: string
          enum: [skip, wait, run]
          default: skip
          description: What to do about a GPU that others use. A machine's operator must allow `run`.
        busy_wait_s: {type: integer, minimum: 0, maximum: 86400, default: 600, description: How long `wait` waits.}
        pattern: {$ref: '#/components/schemas/Pattern'}
    JobStatus:
      description: >-
        `succeeded` means that every target was measured, which `unsupported` series do not spoil. Only a host can
        be `unreachable`.
      type: string
      enum: [queued, running, succeeded, partial, failed, skipped, cancelled, unreachable]
    JobSummary:
      description: One request to measure.
      type: object
      required: [id, status, request, schedule, created_at, finished_at, host_counts]
      properties:
        id: {type: string}
        status: {$ref: '#/components/schemas/JobStatus'}
        request: {$ref: '#/components/schemas/JobRequest'}
        schedule: {type: [string, 'null'], description: The id of the schedule that fired it.}
        created_at: {$ref: '#/components/schemas/Time'}
        finished_at: {$ref: '#/components/schemas/MaybeTime'}
        host_counts:
          type: object
          description: How many of its hosts are in each state.
          additionalProperties: {type: integer}
    Job:
      description: A job with its hosts and runs.
      allOf:
        - $ref: '#/components/schemas/JobSummary'
        - type: object
          required: [hosts, runs, run_count]
          properties:
            hosts: {type: array, items: {$ref: '#/components/schemas/JobHost'}}
            run_count: {type: integer}
            runs:
              type: array
              description: The first 1,000; `/v1/runs?where=job.id=ID` lists them all.
              items: {$ref: '#/components/schemas/Run'}
    JobHost:
      description: One host's part in a job.
      type: object
      required: [name, status, reason, started_at, finished_at]
      additionalProperties: false
      properties:
        name: {type: string}
        status: {$ref: '#/components/schemas/JobStatus'}
        reason: {type: [string, 'null']}
        not_before: {$ref: '#/components/schemas/Time'}
        started_at: {$ref: '#/components/schemas/MaybeTime'}
        finished_at: {$ref: '#/components/schemas/MaybeTime'}
        progress: {$ref: '#/components/schemas/Progress'}
        job: {type: string, description: 'Among a schedule''s outcomes, the job that it belongs to.'}
    Progress:
      description: How far a running host has come, in series over all its GPUs and repeats.
      type: object
      required: [done, total, current]
      properties:
        done: {type: integer}
        total: {type: integer}
        current: {type: string, description: 'The series being measured, or what the host waits for.'}

    ScheduleFields:
      description: What a schedule is set to do. The fields that it shares with a job mean the same.
      type: object
      properties:
        name: {type: string}
        cron: {type: string, description: 'Minute, hour, day of month, month and day of week.'}
        time_zone: {type: string, default: UTC}
        spread_s:
          type: integer
          minimum: 0
          maximum: 86400
          default: 0
          description: Each host starts at its own fixed point within this.
        window_s:
          type: integer
          minimum: 0
          maximum: 86400
          default: 3600
          description: How long a host waits for a busy GPU, and how late it catches up after downtime.
        paused: {type: boolean, default: false}
        suite: {$ref: '#/components/schemas/Suite'}
        benchmarks: {$ref: '#/components/schemas/Names'}
        hosts: {$ref: '#/components/schemas/Names'}
        gpus: {$ref: '#/components/schemas/Names'}
        labels: {$ref: '#/components/schemas/Labels'}
        repeat: {type: integer, minimum: 1, maximum: 100, default: 1}
        pattern: {$ref: '#/components/schemas/Pattern'}
    Schedule:
      description: A job that fires again and again.
      allOf:
        - $ref: '#/components/schemas/ScheduleFields'
        - type: object
          required: [id, from_hub, next_firings, last_outcomes]
          properties:
            id: {type: string}
            from_hub: {type: boolean, description: 'It is an agent''s copy, which only the hub can change.'}
            next_firings: {type: array, items: {$ref: '#/components/schemas/Time'}, description: 'The next five, unless paused.'}
            last_outcomes: {type: array, items: {$ref: '#/components/schemas/JobHost'}}

    Run:
      description: >-
        What was measured on one GPU, or on a host that has none. `facts` must have `host.name`. Fields that this
        version does not know are kept.
      type: object
      required: [id, started_at, facts, measurements]
      properties:
        schema: {type: integer, minimum: 1, default: 1}
        id: {type: string, minLength: 1, maxLength: 256}
        job: {type: string}
        started_at: {$ref: '#/components/schemas/Time'}
        facts: {$ref: '#/components/schemas/Facts'}
        readings: {type: object, description: 'What moves during a run, such as temperature and clocks.'}
        measurements: {type: array, maxItems: 10000, items: {$ref: '#/components/schemas/Measurement'}}
        received_at: {type: string, format: date-time, readOnly: true}
        received_from: {type: string, readOnly: true, description: '`local`, or a host, a token or an address.'}
    Measurement:
      description: It has `value` and `unit` if it is `ok`, and else a `reason`. Only `ok` values enter statistics.
      type: object
      required: [series]
      properties:
        series: {type: string}
        status: {type: string, enum: [ok, unsupported, skipped, disturbed, failed], default: ok}
        value: {type: number}
        unit: {type: string, description: 'For a series of the catalogue, it must be the catalogue''s.'}
        reason: {type: string}
        method: {type: integer, description: Raised when figures stop being comparable with earlier ones.}
        samples: {type: array, maxItems: 10000, items: {type: number}}
        details: {type: object}
        params: {type: object, description: 'A pattern of your own, which makes this a series apart.'}
    RunReceipts:
      description: What became of each posted run.
      type: object
      required: [items, stored]
      properties:
        stored: {type: integer, description: How many were new.}
        items:
          type: array
          items:
            type: object
            required: [id, status]
            properties:
              id: {type: string}
              status: {type: string, enum: [stored, duplicate, deleted]}

    Benchmark:
      description: A series of the catalogue.
      type: object
      required: [name, unit, better, description, counts, needs, method, suites, curve]
      properties:
        name: {type: string}
        unit: {type: string}
        better: {type: string, enum: [higher, lower]}
        description: {type: string}
        counts: {type: string, description: How bytes or calls are counted.}
        needs: {type: string, description: What it asks of the platform and the operator.}
        method: {type: integer}
        suites: {type: array, items: {$ref: '#/components/schemas/Suite'}}
        curve: {type: array, items: {type: string}, description: The sizes that `@*` stands for.}
        sizes:
          type: object
          description: The range of `@SIZE`, where it takes one.
          properties:
            min_bytes: {type: integer}
            max_bytes: {type: integer}
    Host:
      description: A machine. A good run is one in which something is `ok` and nothing failed.
      type: object
      required: [name, role, facts, labels, gpus, missing_gpus, last_contact_at, last_run_at, last_good_run_at]
      additionalProperties: false
      properties:
        name: {type: string}
        role:
          type: string
          enum: [local, agent, posted]
          description: It is this machine, it has joined as an agent, or only its runs were posted.
        version: {type: [string, 'null'], description: Of its gpumem.}
        problem: {type: [string, 'null'], description: Why it lists no GPUs.}
        former_names: {type: array, items: {type: string}}
        facts: {$ref: '#/components/schemas/Facts'}
        labels: {$ref: '#/components/schemas/Labels'}
        gpus: {type: array, items: {type: string}, description: The ids of those that are present.}
        missing_gpus: {type: array, items: {type: string}}
        first_seen_at: {$ref: '#/components/schemas/Time'}
        last_contact_at: {$ref: '#/components/schemas/MaybeTime'}
        last_run_at: {$ref: '#/components/schemas/MaybeTime'}
        last_good_run_at: {$ref: '#/components/schemas/MaybeTime'}
        retired_at: {$ref: '#/components/schemas/MaybeTime'}
        sweep_period_s: {type: [integer, 'null'], description: The longest wait between two of its scheduled sweeps.}
        connected: {type: boolean, description: Whether it would get a job now.}
        paused: {type: boolean, description: Whether `gpumem pause` keeps it off its GPUs.}
        clock_offset_s: {type: integer, description: How far its clock is ahead of this daemon's.}
        undelivered_runs: {type: integer, description: Runs that wait on the agent.}
        rejected_runs: {type: integer, description: 'Runs that this hub refused, which the agent''s `/v1/delivery` lists.'}
    GpuStatus:
      description: A GPU is `missing` when its host no longer lists it, and `replaced` once another has its slot.
      type: string
      enum: [present, missing, replaced, retired]
    Gpu:
      description: A card or a MIG slice, where it was last seen.
      type: object
      required: [id, host, status, facts, last_seen_at, last_run_at, last_good_run_at]
      additionalProperties: false
      properties:
        id: {type: string, description: 'Its UUID, else `HOST/INDEX`.'}
        host: {type: string}
        status: {$ref: '#/components/schemas/GpuStatus'}
        uuid: {type: [string, 'null']}
        model: {type: [string, 'null']}
        index: {type: [integer, 'null']}
        pci_address: {type: [string, 'null']}
        facts: {$ref: '#/components/schemas/Facts'}
        first_seen_at: {$ref: '#/components/schemas/Time'}
        last_seen_at: {$ref: '#/components/schemas/Time'}
        last_run_at: {$ref: '#/components/schemas/MaybeTime'}
        last_good_run_at: {$ref: '#/components/schemas/MaybeTime'}
        gone_at: {$ref: '#/components/schemas/MaybeTime'}
        replaced_by: {type: [string, 'null'], description: The GPU that took its slot.}
        previous_host: {type: [string, 'null']}
        moved_at: {$ref: '#/components/schemas/MaybeTime'}
