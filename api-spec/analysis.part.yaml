paths:
  /v1/compare:
    get:
      operationId: compare
      tags: [Analysis]
      summary: Compare groups of runs
      description: >-
        Groups runs by a fact, and sets each group against the baseline. Without `since` it uses the last 10 `ok`
        values of each GPU and series in each group, however old. At most 2,000 groups.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - {name: by, in: query, required: true, description: 'A fact, `run.id` or `job.id`.', schema: {type: string}}
        - name: baseline
          in: query
          description: The group to set the others against. By default the first host or card by name, else the oldest group.
          schema: {type: string}
        - name: tolerance
          in: query
          description: A series is `same` only if a change of this share is ruled out.
          schema: {type: number, minimum: 0.03, maximum: 1, default: 0.1}
        - $ref: '#/components/parameters/seriesPatterns'
        - $ref: '#/components/parameters/where'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '200':
          description: The comparison.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Comparison'}

  /v1/history:
    get:
      operationId: getHistory
      tags: [Analysis]
      summary: Follow one series over time
      description: Without `since`, the last 120 values of each GPU. Each system, source and `params` has its own item.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - {name: series, in: query, required: true, description: The series' name., schema: {type: string}}
        - $ref: '#/components/parameters/where'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/analysisLimit'
        - $ref: '#/components/parameters/cursor'
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '200':
          description: Each GPU's history; 100 on a page unless told.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                additionalProperties: false
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Timeline'}}
                  next: {$ref: '#/components/schemas/Next'}

  /v1/outliers:
    get:
      operationId: listOutliers
      tags: [Analysis]
      summary: Find the GPUs that are behind their peers
      description: The filter picks the GPUs to report on; their peers come from the whole fleet.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/seriesPatterns'
        - $ref: '#/components/parameters/where'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/analysisLimit'
        - $ref: '#/components/parameters/cursor'
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '200':
          description: The worst first; 1,000 on a page unless told.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                additionalProperties: false
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Outlier'}}
                  next: {$ref: '#/components/schemas/Next'}
                  not_judged: {$ref: '#/components/schemas/NotJudged'}

  /v1/standings:
    get:
      operationId: listStandings
      tags: [Analysis]
      summary: Set every GPU's present figures beside its peers'
      description: A table with a row for each GPU and a column for each entry of `series`. Series with `params` are left out.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/seriesPatterns'
        - $ref: '#/components/parameters/where'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/analysisLimit'
        - $ref: '#/components/parameters/cursor'
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '200':
          description: By host and index; 1,000 on a page unless told.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                additionalProperties: false
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Standing'}}
                  next: {$ref: '#/components/schemas/Next'}
                  series:
                    type: array
                    items:
                      allOf: [{$ref: '#/components/schemas/SeriesName'}]
                      required: [better]
                      properties:
                        better: {type: [string, 'null'], enum: [higher, lower, null]}

  /v1/changes:
    get:
      operationId: listChanges
      tags: [Analysis]
      summary: Tell when figures moved, and what changed with them
      description: Steps and drifts that seem to have one cause are one event. Those that a baseline accepts are left out.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/seriesPatterns'
        - $ref: '#/components/parameters/where'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/analysisLimit'
        - $ref: '#/components/parameters/cursor'
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '200':
          description: The newest first; 100 on a page unless told.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                additionalProperties: false
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Event'}}
                  next: {$ref: '#/components/schemas/Next'}

  /v1/findings:
    get:
      operationId: listFindings
      tags: [Analysis]
      summary: Tell what is wrong with which GPU
      description: The filter picks GPUs by their present facts. With `until`, they are judged as they were then.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - name: severity
          in: query
          description: Only findings at least this grave.
          schema: {$ref: '#/components/schemas/Severity'}
        - {name: acknowledged, in: query, description: 'Only those that are, or are not.', schema: {type: boolean}}
        - $ref: '#/components/parameters/where'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/analysisLimit'
        - $ref: '#/components/parameters/cursor'
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '200':
          description: The gravest first, and those acknowledged last; 1,000 on a page unless told.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                additionalProperties: false
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Finding'}}
                  next: {$ref: '#/components/schemas/Next'}
                  not_judged: {$ref: '#/components/schemas/NotJudged'}
                  counts:
                    description: Open findings by severity, those acknowledged, and the GPUs judged, on all pages.
                    type: object
                    required: [fail, warn, info, acknowledged, judged]
                    additionalProperties: {type: integer}

  /v1/findings/{id}/acknowledgement:
    post:
      operationId: acknowledgeFinding
      tags: [Analysis]
      summary: Acknowledge a finding
      description: It then fails no check until it worsens, or clears and comes back.
      security: [{token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/id'
      requestBody:
        description: An optional note.
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                note: {type: string, maxLength: 1000}
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '200':
          description: The finding, acknowledged.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Finding'}
    delete:
      operationId: deleteAcknowledgement
      tags: [Analysis]
      summary: Take an acknowledgement back
      description: The finding counts in checks again.
      security: [{token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/id'
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '204': {description: It is gone.}

  /v1/check:
    get:
      operationId: checkHost
      tags: [Analysis]
      summary: Give one host's verdict
      description: From stored runs; it measures nothing. A host that is stale, skipped, unreachable or not known is `unknown`.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - {name: host, in: query, description: Its exact name; by default the daemon's own., schema: {type: string}}
        - name: max_age
          in: query
          description: Figures older than this many seconds are stale. By default two sweeps, or 48 hours.
          schema: {type: integer, minimum: 1, maximum: 2147483647}
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '200':
          description: The verdict.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Check'}

  /v1/baselines:
    get:
      operationId: listBaselines
      tags: [Analysis]
      summary: List the baselines
      description: In the order in which they were made.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/inventoryLimit'
        - $ref: '#/components/parameters/cursor'
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '200':
          description: The baselines.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                additionalProperties: false
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Baseline'}}
                  next: {$ref: '#/components/schemas/Next'}
    post:
      operationId: addBaseline
      tags: [Analysis]
      summary: Judge history from here on
      description: Accepts the changes up to `at`, so that they are no events and raise no findings. No run is touched.
      security: [{token: [admin]}]
      requestBody:
        description: An empty body accepts every change so far.
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                where: {type: [string, array], items: {type: string}, description: '`FACT=PATTERN`, on the GPUs'' present facts.'}
                series: {type: [string, array], items: {type: string}, description: Patterns of series.}
                at: {type: string, description: A date or RFC 3339 time in the past; by default now.}
                note: {type: string, maxLength: 1000}
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '201':
          description: The baseline.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Baseline'}

  /v1/baselines/{id}:
    delete:
      operationId: deleteBaseline
      tags: [Analysis]
      summary: Take a baseline back
      description: The changes that it accepted count again.
      security: [{token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/id'
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '204': {description: It is gone.}

components:
  parameters:
    seriesPatterns:
      name: series
      in: query
      description: Only the series that fit these patterns. One that fits no known series is refused.
      schema: {type: array, items: {type: string}}
    analysisLimit:
      name: limit
      in: query
      description: The most items on a page.
      schema: {type: integer, minimum: 1, maximum: 10000}

  schemas:
    Severity: {description: '`fail` is a confirmed fault, and `info` fails no check.', type: string, enum: [info, warn, fail]}
    Verdict: {description: How a series moved., type: string, enum: [better, worse, same, inconclusive]}
    OverallVerdict:
      description: '`fail` if a series is worse or has stopped working, `unknown` if a side was not measured or a drop cannot be ruled out.'
      type: string
      enum: [pass, unknown, fail]
    SeriesName:
      description: Which series this is.
      type: object
      required: [name, unit]
      properties:
        name: {type: string}
        unit: {type: string}
        params: {type: object, description: Only on a series with a pattern of the user's own.}
    Subject:
      description: Which GPU this is about. `gpu` is null for a host alone.
      type: object
      required: [host, gpu]
      properties:
        host: {type: string}
        gpu: {type: [string, 'null'], description: 'Its UUID, else `HOST/INDEX`.'}
        gpu_index: {type: [number, string, boolean, 'null']}
        model: {type: [number, string, boolean, 'null']}
        os: {type: [number, string, boolean, 'null']}
        source: {type: string}
    NotJudged:
      description: The GPUs of which nothing could be said, and why.
      type: array
      items:
        allOf: [{$ref: '#/components/schemas/Subject'}]
        required: [reason]
        properties:
          reason: {type: string}
    FactChange:
      description: A fact that took another value. `from` is null for a new label.
      type: object
      required: [fact, from, to]
      properties:
        fact: {type: string}
        from: {type: [number, string, boolean, 'null']}
        to: {type: [number, string, boolean]}
        at: {$ref: '#/components/schemas/Time'}
        gpus: {type: integer, description: 'In an event, its GPUs on which the fact changed.'}
        unaffected_gpus: {type: integer, description: 'In an event, their peers on which it changed to no effect.'}

    GroupExtent:
      description: The runs that stand behind a group, and how old they are.
      type: [object, 'null']
      required: [name, runs, gpus, first_at, last_at]
      properties:
        name: {type: string}
        runs: {type: integer}
        gpus: {type: integer}
        first_at: {$ref: '#/components/schemas/MaybeTime'}
        last_at: {$ref: '#/components/schemas/MaybeTime'}
    SeriesComparison:
      description: One series of a group against the baseline.
      allOf: [{$ref: '#/components/schemas/SeriesName'}]
      required: [baseline, value, ratio, interval, verdict, matched_by, baseline_runs, runs]
      properties:
        baseline: {type: number, description: 'Each GPU''s median, and over several GPUs their geometric mean.'}
        value: {type: number}
        ratio: {type: [number, 'null']}
        interval:
          description: For the ratio, at 99%; null where nothing tells the noise.
          type: [array, 'null']
          minItems: 2
          maxItems: 2
          items: {type: number}
        verdict: {$ref: '#/components/schemas/Verdict'}
        matched_by: {type: string, enum: [gpu, kind, model, nothing], description: What was held equal between the sides.}
        baseline_runs: {type: integer}
        runs: {type: integer}
        reason: {type: string, description: 'Why it is inconclusive, or on which model it is worse.'}
        runs_needed: {type: integer, description: About how many runs a side would settle it.}
    Comparison:
      description: Groups of runs against a baseline, which `groups` leaves out.
      type: object
      required: [by, baseline, baseline_group, verdict, summary, groups, missing]
      additionalProperties: false
      properties:
        by: {type: string}
        baseline: {type: [string, 'null']}
        baseline_group: {$ref: '#/components/schemas/GroupExtent'}
        verdict: {$ref: '#/components/schemas/OverallVerdict'}
        summary: {type: string}
        groups:
          type: array
          items:
            allOf: [{$ref: '#/components/schemas/GroupExtent'}]
            required: [verdict, differing_facts, series]
            properties:
              verdict: {$ref: '#/components/schemas/OverallVerdict'}
              differing_facts:
                description: For each fact, up to 20 of its values on each side. Names and addresses are left out.
                type: object
                additionalProperties:
                  type: object
                  required: [baseline, values]
                  additionalProperties: {type: array, items: {type: [number, string, boolean]}}
              series: {type: array, items: {$ref: '#/components/schemas/SeriesComparison'}}
        missing:
          description: What could not be compared, in a whole group or on some of its hosts.
          type: array
          items:
            type: object
            required: [group, series, status, stopped_working, reason, hosts]
            properties:
              group: {type: [string, 'null'], description: Null where the run broke before it could learn the fact.}
              series: {type: string}
              status: {type: string, enum: [absent, unsupported, skipped, disturbed, failed]}
              stopped_working: {type: boolean}
              reason: {type: string}
              hosts: {type: array, maxItems: 20, items: {type: string}}

    Step:
      description: A change of level. `at` is the start of the first run at the new level, or of a drift.
      type: object
      required: [at, run, before, after, ratio]
      additionalProperties: false
      properties:
        at: {$ref: '#/components/schemas/Time'}
        until: {$ref: '#/components/schemas/Time'}
        run: {type: string}
        before: {type: number}
        after: {type: number}
        ratio: {type: number}
        provisional: {type: boolean, description: A drop that has not yet lasted seven sessions.}
    Timeline:
      description: One series of one GPU. Steps are sought within each method version.
      allOf: [{$ref: '#/components/schemas/Subject'}, {$ref: '#/components/schemas/SeriesName'}]
      required: [points, steps, drifts, fact_changes]
      properties:
        points:
          type: array
          minItems: 1
          items:
            type: object
            required: [at, value, run, method]
            properties:
              at: {$ref: '#/components/schemas/Time'}
              value: {type: number}
              run: {type: string}
              method: {type: integer}
        steps: {type: array, items: {$ref: '#/components/schemas/Step'}}
        drifts: {type: array, items: {$ref: '#/components/schemas/Step'}}
        fact_changes: {type: array, items: {$ref: '#/components/schemas/FactChange'}}
    Outlier:
      description: A GPU that is behind its peers.
      allOf: [{$ref: '#/components/schemas/Subject'}]
      required: [series, differing_facts]
      properties:
        differing_facts:
          description: For each fact in which it is unlike most peers, its `value` and that of the `peers`.
          type: object
          additionalProperties:
            type: object
            required: [value, peers]
            additionalProperties: {type: [number, string, boolean]}
        series:
          type: array
          minItems: 1
          items:
            allOf: [{$ref: '#/components/schemas/SeriesName'}]
            required: [value, peer_median, ratio, peers, at, confirmed, scope]
            properties:
              value: {type: number}
              peer_median: {type: number}
              ratio: {type: number}
              peers: {type: integer}
              at: {$ref: '#/components/schemas/Time'}
              confirmed: {type: boolean, description: Enough runs agree to warn of it.}
              scope: {type: string, enum: [gpu, host, cohort], description: Who else is slow in the same way.}
              cohort:
                type: object
                required: [fact, value, gpus]
                properties:
                  fact: {type: string}
                  value: {type: [number, string, boolean]}
                  gpus: {type: integer}
    Standing:
      description: One GPU's row. Null stands for no figure, or no peer.
      allOf: [{$ref: '#/components/schemas/Subject'}]
      required: [at, values, ratios, outliers]
      properties:
        at: {$ref: '#/components/schemas/MaybeTime'}
        values: {type: array, items: {type: [number, 'null']}, description: The median of each series' last few values.}
        ratios: {type: array, items: {type: [number, 'null']}, description: To the peers' median.}
        outliers: {type: array, items: {type: integer}, description: The columns in which it is an outlier.}
    Event:
      description: Steps or drifts that seem to have one cause.
      type: object
      required: [at, kind, provisional, summary, gpus, hosts, models, series, coincides_with]
      additionalProperties: false
      properties:
        at: {$ref: '#/components/schemas/Time'}
        kind: {type: string, enum: [step, drift]}
        provisional: {type: boolean}
        summary: {type: string}
        gpus: {type: array, items: {type: string}}
        hosts: {type: array, items: {type: string}}
        models: {type: array, items: {type: string}}
        series:
          type: array
          minItems: 1
          items:
            allOf: [{$ref: '#/components/schemas/SeriesName'}]
            required: [ratio, gpus, verdict]
            properties:
              ratio: {type: number, description: The median over its GPUs.}
              gpus: {type: integer}
              verdict: {$ref: '#/components/schemas/Verdict'}
        coincides_with: {type: array, description: The likeliest first., items: {$ref: '#/components/schemas/FactChange'}}
    Finding:
      description: Something that an operator should know of one GPU.
      allOf: [{$ref: '#/components/schemas/Subject'}]
      required: [id, code, severity, summary, evidence, next_step, at, run, acknowledged]
      properties:
        id: {type: string, description: The same for as long as this GPU in this host has a finding of this code.}
        code:
          type: string
          enum: [pcie_link_degraded, pcie_slot_limited, pcie_upstream_bottleneck, numa_penalty, peer_access_blocked,
                 duplex_limited, memory_errors, throttled, driver_copy_slow, driver_mismatch, above_physical_limit,
                 managed_limited, managed_zero_copy_fallback, unexplained_slow, regression, slow_drift, slow_cohort,
                 stale, gpu_missing, data_corruption, measurement_failed]
        severity: {$ref: '#/components/schemas/Severity'}
        summary: {type: string, minLength: 1}
        evidence:
          description: The facts, readings and figures behind it. After a swap, `follows` is `card` or `slot`.
          type: object
          minProperties: 1
        next_step: {type: string, minLength: 1}
        at: {$ref: '#/components/schemas/Time'}
        run: {type: string, description: 'The GPU''s latest run, which began at `at`.'}
        acknowledged:
          type: [object, 'null']
          required: [at, note]
          properties:
            at: {$ref: '#/components/schemas/Time'}
            note: {type: string}
    Check:
      description: One host's verdict.
      type: object
      required: [host, status, summary, findings, not_judged]
      additionalProperties: false
      properties:
        host: {type: string}
        status: {type: string, enum: [ok, warning, critical, unknown]}
        summary: {type: string}
        findings: {type: array, items: {$ref: '#/components/schemas/Finding'}}
        not_judged: {$ref: '#/components/schemas/NotJudged'}
    Baseline:
      description: An operator's word that the changes up to `at` were intended.
      type: object
      required: [id, at, where, series, note]
      additionalProperties: false
      properties:
        id: {type: string}
        at: {$ref: '#/components/schemas/Time'}
        where: {type: array, items: {type: string}}
        series: {type: array, items: {type: string}}
        note: {type: string}
