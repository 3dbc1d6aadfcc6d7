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
          description: Run `upkeep doctor`, which says what is wrong and how to mend it.
      # A scrape that adds a `namespace` of its own, as the Prometheus Operator's does, renames the object's.
      - record: upkeep:object_not_ready
        expr: |
          max by (kind, namespace, name, state, reason) (
            label_replace(upkeep_object_not_ready, "namespace", "$1", "exported_namespace", "(.+)")
          )
      # These two have no `reason` label, and count minutes instead of using `for`. So neither starts over when the
      # reason changes, a crashing pod is ready for a moment, or another replica takes the lead.
      - alert: UpkeepObjectsStalled
        expr: count_over_time(max by (kind, namespace, name) (upkeep:object_not_ready{state="Stalled"})[8m:1m]) > 5
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.kind }}/{{ $labels.name }}{{ with $labels.namespace }} in {{ . }}{{ end }} is stalled
            {{- with printf "upkeep:object_not_ready{kind=%q,namespace=%q,name=%q}"
            $labels.kind $labels.namespace $labels.name | query }}: {{ . | first | label "reason" }}{{ end }}.
          description: &look >-
            Run `upkeep status {{ $labels.kind }}/{{ $labels.name }}{{ with $labels.namespace }} -n {{ . }}{{ end }}`
            for the cause. "Troubleshooting" in docs/operating.md says what to do for each reason.
      - alert: UpkeepObjectNotReady
        # Only a Deployment has a deadline, so a broken game or dev container never stalls.
        # An original operator's CRD may store no conditions, which is `NoStatus`.
        expr: |
          count_over_time(
            max by (kind, namespace, name) (upkeep:object_not_ready{state="Reconciling", reason!="NoStatus"})[18m:1m]
          ) > 15 unless on (kind, namespace, name) upkeep:object_not_ready{state="Stalled"}
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.kind }}/{{ $labels.name }}{{ with $labels.namespace }} in {{ . }}{{ end }} has not been ready
            for 15 minutes
            {{- with printf "upkeep:object_not_ready{kind=%q,namespace=%q,name=%q}"
            $labels.kind $labels.namespace $labels.name | query }}: {{ . | first | label "reason" }}{{ end }}.
          description: *look
      - alert: UpkeepBackupIsOld
        # Two runs of a daily schedule. Raise it for a rarer one.
        expr: |
          max by (kind, namespace, name) (
            label_replace(upkeep_backup_age_seconds, "namespace", "$1", "exported_namespace", "(.+)")
          ) > 50 * 3600
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.kind }}/{{ $labels.name }} in {{ $labels.namespace }} has had no good backup
            for {{ $value | humanizeDuration }}.
          description: *look
      - alert: UpkeepDriftFight
        expr: sum by (kind) (increase(upkeep_drift_repairs_total[15m])) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Something keeps changing the children of {{ $labels.kind }} objects."
          description: >-
            Find the object with `kubectl get events -A --field-selector reason=Repaired`. Its events name the field,
            and `kubectl get --show-managed-fields -o yaml` on the child shows who else writes it.
      - alert: UpkeepFallingBehind
        # Other controllers have queues of the same name, so this keeps to upkeep's own targets.
        expr: |
          sum by (job) (min_over_time(workqueue_depth[15m]) and on (job, instance) upkeep_engine_runs_total) > 50
        labels: {severity: warning}
        annotations:
          summary: Over 50 objects have been waiting for 15 minutes.
          description: Raise the daemon's `--workers`, or add a shard as "Shards" in docs/operating.md says.
