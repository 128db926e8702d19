paths:
  /v1/advice:
    get:
      operationId: listAdvice
      tags: [Analysis]
      summary: Say how to move data on each GPU
      description: >-
        From each GPU's latest figures on its present host, link and driver. Where figures are missing,
        `next_job` is the body of the job that measures them.
      security: [{token: [read]}, {token: [run]}, {token: [admin]}]
      parameters:
        - $ref: '#/components/parameters/where'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        default: {$ref: '#/components/responses/Problem'}
        '200':
          description: One item for each GPU; 20 on a page unless told.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                additionalProperties: false
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Advice'}}
                  next: {$ref: '#/components/schemas/Next'}
                  summary: {type: string, description: Only when there are no items.}
                  next_job: {type: object, description: Only when there are no items.}

components:
  schemas:
    Advice:
      description: How to move data on one GPU.
      allOf: [{$ref: '#/components/schemas/Subject'}]
      required: [round_trips, advice, next_job]
      properties:
        unified_memory: {type: [string, 'null'], description: The fact `gpu.unified_memory`.}
        measured_at: {type: [string, 'null'], format: date-time}
        round_trips:
          description: The standard round trip, whose `pattern` is null, and each of the user's own.
          type: array
          items:
            type: object
            required: [pattern, ranked, unavailable]
            additionalProperties: false
            properties:
              pattern: {description: The `params` of its measurements.}
              ranked:
                description: The fastest strategy first.
                type: array
                items:
                  type: object
                  required: [strategy, ms, times_slower]
                  additionalProperties: false
                  properties:
                    strategy: {type: string}
                    ms: {type: number}
                    cpu_ms: {type: number}
                    gpu_ms: {type: number}
                    times_slower: {type: number}
              unavailable:
                type: array
                items:
                  type: object
                  required: [strategy, reason]
                  properties: {strategy: {type: string}, reason: {type: string}}
        advice:
          type: array
          items:
            type: object
            required: [code, summary, evidence]
            additionalProperties: false
            properties:
              code:
                enum: [fastest_strategy, avoid_managed, prefetch, let_it_page, copy_explicitly, pin, pinning_pays,
                       batch_copies, stage_pageable, reuse_buffers, use_pool, read_mostly, batch_oversubscribed]
              summary: {type: string}
              evidence: {type: object, description: 'The figures by series, and what follows from them.'}
        next_job: {type: [object, 'null'], description: Null when nothing is missing.}
