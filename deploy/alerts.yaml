# Prometheus rules. For the Prometheus Operator, this is the spec of a PrometheusRule.
groups:
  - name: upkeep
    rules:
      - alert: UpkeepHasNoLeader
        # The first part also finds a shard whose pods have all gone within the hour.
        expr: |
          max by (namespace, name) (max_over_time(leader_election_master_status{name=~"upkeep(-.+)?"}[1h]))
            unless max by (namespace, name) (leader_election_master_status) == 1
          or absent(upkeep_engine_runs_total)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No daemon leads, so nothing is converged. Apps keep running.
      - alert: UpkeepObjectsStalled
        expr: sum by (kind) (upkeep_objects{condition="Stalled"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} {{ $labels.kind }} objects need a person. Their conditions say why."
      - alert: UpkeepDriftFight
        expr: sum by (kind) (increase(upkeep_drift_repairs_total[15m])) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Something keeps changing the children of {{ $labels.kind }} objects."
      - alert: UpkeepFallingBehind
        # Other controllers have queues of the same name, so this keeps to upkeep's own targets.
        expr: |
          sum by (job) (min_over_time(workqueue_depth[15m]) and on (job, instance) upkeep_engine_runs_total) > 50
        labels: {severity: warning}
        annotations:
          summary: Over 50 objects have been waiting for 15 minutes. Add workers or a shard.
