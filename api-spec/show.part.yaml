paths:
  /v1/imports:
    post:
      operationId: importLog
      tags: [Runs]
      summary: Import another tool's output
      description: >-
        Reads logs of nvbandwidth (text or JSON), bandwidthTest and BabelStream, recognised by their content, and
        stores one run for each GPU each time that a tool ran, all or none. The same log for the same `host` and
        `at` is stored once. What cannot be read is a 400 that names the line.
      security: [{token: [run]}, {token: [agent]}, {token: [admin]}]
      parameters:
        - name: host
          in: query
          description: The machine that the log is from. It can be left out only if the log names one.
          schema: {type: string}
          example: lab-01
        - {name: at, in: query, description: 'When it was made, as a date or an RFC 3339 time; by default now.', schema: {type: string}}
      requestBody:
        description: The log, as the tool printed it.
        required: true
        content:
          text/plain:
            schema: {type: string}
      responses:
        '200':
          description: None of its runs was new.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Import'}
        '201':
          description: At least one was new.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Import'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/figures:
    get:
      operationId: listFigures
      tags: [Analysis]
      summary: Get each GPU's latest figures
      description: The latest value of every series on the set-up as it now is, with its time and any physical ceiling.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/where'
        - $ref: '#/components/parameters/analysisLimit'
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
                  items: {type: array, items: {$ref: '#/components/schemas/Figures'}}
                  next: {$ref: '#/components/schemas/Next'}
        default: {$ref: '#/components/responses/Problem'}

  /metrics:
    get:
      operationId: getMetrics
      tags: [Daemon]
      summary: Scrape with Prometheus
      description: The latest figures in base units, findings, and the daemon's health. A scrape measures nothing.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      responses:
        '200':
          description: Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Problem'}

  /:
    get:
      operationId: getDashboard
      tags: [Daemon]
      summary: Open the dashboard
      description: The page and the few static files beside it hold no data, and need no token.
      security: []
      responses:
        '200':
          description: The page.
          content:
            text/html:
              schema: {type: string}
        default: {$ref: '#/components/responses/Problem'}

components:
  schemas:
    Import:
      description: What was made of a log.
      type: object
      required: [items, receipts, stored, notes]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Run'}, description: The runs made.}
        receipts:
          description: What became of each.
          type: array
          items:
            type: object
            required: [id, status]
            properties:
              id: {type: string}
              status: {type: string, enum: [stored, duplicate, deleted]}
        stored: {type: integer, description: How many were new.}
        notes: {type: array, items: {type: string}, description: 'What was left out or is in doubt, each with its line.'}
    Figures:
      description: Where one GPU stands.
      allOf:
        - $ref: '#/components/schemas/Subject'
        - type: object
          required: [started_at, facts, measurements]
          properties:
            started_at: {$ref: '#/components/schemas/Time'}
            facts: {$ref: '#/components/schemas/Facts'}
            measurements:
              description: Each has a value and a unit, or else a status and a reason.
              type: array
              items:
                type: object
                required: [series, at]
                properties:
                  series: {type: string}
                  params: {type: object}
                  at: {$ref: '#/components/schemas/Time'}
                  value: {type: number}
                  unit: {type: string}
                  ceiling: {type: number, description: 'What the link or the memory can carry, in the same unit.'}
                  status: {type: string, enum: [unsupported, skipped, disturbed, failed]}
                  reason: {type: string}
