# Scrape the hub: it has the figures of every agent.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: gpumem
    scrape_interval: 1m
    static_configs:
      - targets: ["127.0.0.1:7460"]
    # Once the daemon has tokens: gpumem token create --scope read
    # scheme: https
    # authorization:
    #   credentials_file: /etc/prometheus/gpumem.token
