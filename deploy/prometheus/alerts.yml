# gpumem judges each GPU against its own ceilings, peers and history, so these rules hold no speeds.
groups:
  - name: gpumem
    rules:
      - alert: GpuMemoryFault
        expr: gpumem_finding{severity="fail"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.host }}, {{ $labels.gpu }}"
          description: "For the evidence and the next step: gpumem findings --where host.name={{ $labels.host }}"

      - alert: GpuMemoryWarning
        expr: gpumem_finding{severity="warn"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.host }}, {{ $labels.gpu }}"
          description: "For the evidence and the next step: gpumem findings --where host.name={{ $labels.host }}"

      - alert: GpuNotJudged
        expr: gpumem_not_judged == 1
        for: 2d
        labels: {severity: warning}
        annotations:
          summary: "Nothing has been known of {{ $labels.host }}, {{ $labels.gpu }} for two days"

      - alert: GpumemAgentUnreachable
        expr: gpumem_agent_reachable == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.host }} is not in contact with its hub"

      - alert: GpumemDown
        expr: up{job="gpumem"} == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "gpumem at {{ $labels.instance }} cannot be scraped"

      - alert: GpumemDiskNearlyFull
        expr: gpumem_data_free_bytes < 1e9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "gpumem at {{ $labels.instance }} has under 1 GB left for its database"
